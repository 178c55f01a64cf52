//! Inputs and outputs that the old validator takes for faulty.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{Case, Remedied, Remedy};
use spirv::{
    BuiltIn, Capability, Constants, Decoration, ExecutionMode, ExecutionModel, Id, Interface, Module,
    NumberKind, Op, StorageClass,
};

/// The validator compares no location from here on, and no GPU has one.
const OUT_OF_SIGHT: u32 = 4096;

/// Each with a built-in that the old validator has no rules for.
const STAND_INS: [(BuiltIn, BuiltIn); 4] = [
    (BuiltIn::PrimitiveId, BuiltIn::PrimitiveCountNV),
    (BuiltIn::Layer, BuiltIn::LayerPerViewNV),
    (BuiltIn::ViewportIndex, BuiltIn::ViewportMaskNV),
    (BuiltIn::PrimitiveShadingRateKHR, BuiltIn::MeshViewCountNV),
];

/// It wants these signed, and HLSL makes them unsigned. One that is otherwise right gets a stand-in.
pub(super) fn unsigned_mesh_built_ins<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    let constants = Constants::unspecialized(module);
    let mut is_right: HashMap<(Id, Option<u32>), bool> = HashMap::default();
    for entry in module.entry_points().filter(|it| it.model == ExecutionModel::MeshEXT) {
        let primitives = module
            .mode(&entry, ExecutionMode::OutputPrimitivesEXT)
            .and_then(|it| it.operands.first().copied());
        let outputs =
            Interface::of(module, &module.usage(&entry), &constants, entry.model, StorageClass::Output);
        for output in outputs.built_ins {
            let (variable, member) = (output.variable, output.part.member);
            let Some((element, Some(length))) = variable.holds.and_then(|it| module.array_levels(it).next())
            else {
                continue;
            };
            let scalar = module.as_numbers(if member.is_some() { output.holds } else { element });
            *is_right
                .entry((if member.is_some() { element } else { variable.id }, member))
                .or_insert(true) &=
                scalar.is_some_and(|(number, count)| {
                    (number.kind, number.width, count) == (NumberKind::Unsigned, 32, 1)
                }) && constants.unsigned(length).is_none_or(|it| Some(it) == primitives.map(u64::from))
                    && module.is_part_decorated(&variable, member, Decoration::PerPrimitiveEXT);
        }
    }
    case.changing(|editor, instruction| {
        let (target, kind, value) = match (instruction.op, instruction.words) {
            (Op::Decorate, &[id, kind, value]) => ((id, None), kind, value),
            (Op::MemberDecorate, &[id, member, kind, value]) => ((id, Some(member)), kind, value),
            _ => return,
        };
        let stand_in = STAND_INS.iter().find(|it| (Decoration::BuiltIn.0, it.0.0) == (kind, value));
        if let Some((_, stand_in)) = stand_in.filter(|_| is_right.get(&target) == Some(&true)) {
            editor.require(Capability::MeshShadingNV);
            editor.replace_word(instruction.index, instruction.words.len() - 1, stand_in.0);
        }
    })
}

/// Outputs on different streams may share a location. Each copy moves those of the other streams away.
pub(super) fn each_stream_alone<'m>(Case { module, place, .. }: Case<'m, '_>) -> Remedied<'m> {
    const MOST_STREAMS: usize = 16;
    module.declaration(Capability::GeometryStreams)?;
    let entry = module.entry_points().find(|it| Some(it.declaration.index) == place.map(|it| it.index))?;
    let outputs = entry.interface.iter().filter_map(|id| module.as_variable(*id));
    let outputs: Vec<_> = outputs.filter(|it| it.class == StorageClass::Output).collect();
    let stream_of = |module: &Module, id| module.decoration(id, Decoration::Stream).unwrap_or(0);
    let streams: BTreeSet<_> = outputs.iter().map(|it| stream_of(module, it.id)).collect();
    if entry.model != ExecutionModel::Geometry || streams.len() < 2 {
        return None;
    }
    // The stream of each variable, and of each block that has its locations on its members.
    let mut owners = HashMap::default();
    for variable in &outputs {
        let block = module
            .resource_type(variable)
            .filter(|it| module.is_member_decorated(*it, 0, Decoration::Location));
        let stream = stream_of(module, variable.id);
        let is_shared =
            [variable.id].into_iter().chain(block).any(|id| *owners.entry(id).or_insert(stream) != stream);
        if is_shared || streams.len() > MOST_STREAMS {
            return Some(Remedy::Unchecked("outputs that share their locations between streams"));
        }
    }
    let copies = streams.into_iter().map(move |stream| {
        module.each_edited(|editor, instruction| match (instruction.op, instruction.words) {
            (Op::Decorate, &[id, kind, _]) if kind == Decoration::Stream.0 && owners.contains_key(&id) => {
                editor.remove(instruction.index)
            }
            (Op::Decorate, &[id, kind, location]) | (Op::MemberDecorate, &[id, _, kind, location])
                if kind == Decoration::Location.0 && owners.get(&id).is_some_and(|it| *it != stream) =>
            {
                editor.replace_word(
                    instruction.index,
                    instruction.words.len() - 1,
                    location.max(OUT_OF_SIGHT),
                )
            }
            _ => {}
        })
    });
    Some(Remedy::Copies(Box::new(copies)))
}

/// The old validator counts components in 32 bits, so these wrap around onto low locations.
pub(super) fn huge_locations<'m>(case: Case<'m, '_>) -> Remedied<'m> {
    case.changing(|editor, it| {
        if let (Op::Decorate, &[_, kind, location]) | (Op::MemberDecorate, &[_, _, kind, location]) =
            (it.op, it.words)
            && kind == Decoration::Location.0
        {
            editor.replace_word(it.index, it.words.len() - 1, location.min(OUT_OF_SIGHT));
        }
    })
}
