//! Proves that a stage's specialization values leave a valid module valid, so that it need not be validated again.
//!
//! The validator reads a constant's value in few places, such as an array's length or a scope. The proof follows each
//! specialization constant to its uses. It holds if each use is one that is known not to read the value, or to ask
//! only for a range. Any other use, and any instruction that the grammar lacks, leaves it to the validator.

use std::ops::RangeInclusive;

use crate::stage::specialized_constants;
use foldhash::HashSet;
use spvguard_calls::Specialization;

use spirv::{BuiltIn, Decoration, ExecutionMode, Id, Instruction, Kind, Module, Op, StorageClass, Type};

type Range = RangeInclusive<u64>;

/// It only has to be defined. The optimizer may crash on a division by zero.
const ANY: Range = 0..=u64::MAX;
const INDEX: Range = 0..=i32::MAX as u64;
const LENGTH: Range = 1..=i32::MAX as u64;
/// Three of these cannot multiply to 0.
const AXIS: Range = 1..=1 << 16;

/// Conversions, arithmetic, comparisons, bit operations, derivatives, and the parts of composites.
const COMPUTATIONS: [RangeInclusive<u32>; 4] = [
    Op::VectorExtractDynamic.0..=Op::Transpose.0,
    Op::ConvertFToU.0..=Op::QuantizeToF16.0,
    Op::Bitcast.0..=Op::BitCount.0,
    Op::DPdx.0..=Op::FwidthCoarse.0,
];

#[rustfmt::skip]
const MOVES: [Op; 8] = [
    Op::Store, Op::Variable, Op::Phi, Op::FunctionCall, Op::ReturnValue, Op::BranchConditional, Op::Switch, Op::Name,
];

/// The ranges that values must be in.
pub struct ValueFlow(Vec<(Id, Range)>);

struct Walk<'m> {
    module: &'m Module<'m>,
    /// The constants whose values a program sets, or that are computed from those.
    values: HashSet<Id>,
    /// The types whose sizes depend on them.
    types: HashSet<Id>,
    needs: Vec<(Id, Range)>,
}

impl ValueFlow {
    /// For a valid module. `None` where only the validator can tell.
    pub fn of(module: &Module) -> Option<Self> {
        let is_special = |it: &&Instruction| it.op.is_spec_constant();
        let values = module.instructions.iter().filter(is_special).filter_map(Instruction::result).collect();
        let mut walk = Walk { module, values, types: HashSet::default(), needs: Vec::new() };
        // Decorations stand before the types that they are about.
        module.instructions.iter().for_each(|it| walk.note_type(it));
        module.instructions.iter().all(|it| walk.allows(it)).then_some(Self(walk.needs))
    }

    /// Whether the constants reach only computations and branches, where neither the validator nor a limit reads them.
    pub fn holds_for_any(&self, module: &Module) -> bool {
        #[rustfmt::skip]
        const MAY_BE_UNDEFINED: [Op; 8] = [
            Op::UDiv, Op::SDiv, Op::UMod, Op::SRem, Op::SMod, Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic,
        ];
        let has_fixed_operand = |it: &Instruction| {
            it.word(4).and_then(|id| module.definition(id)).is_some_and(|it| it.op == Op::Constant)
        };
        let is_always_defined = |it: Instruction| {
            let op = Op(it.word(2).unwrap_or(0));
            !MAY_BE_UNDEFINED.contains(&op)
                || has_fixed_operand(&it) && !matches!(op, Op::SDiv | Op::SRem | Op::SMod)
        };
        self.0.iter().all(|it| it.1 == ANY)
            && module.all(Op::SpecConstantOp).all(is_always_defined)
            && self.holds_for(module, &Specialization::default())
    }

    pub fn holds_for(&self, module: &Module, specialization: &Specialization) -> bool {
        self.0.is_empty() || {
            let constants = specialized_constants(module, Some(specialization));
            self.0.iter().all(|(id, range)| constants.unsigned(*id).is_some_and(|it| range.contains(&it)))
        }
    }
}

impl Walk<'_> {
    fn depends(&self, id: Id) -> bool {
        self.values.contains(&id) || self.types.contains(&id)
    }

    fn note_type(&mut self, instruction: &Instruction) {
        if matches!(instruction.op, Op::TypeArray | Op::TypeStruct)
            && instruction.ids().any(|id| self.depends(id))
        {
            self.types.extend(instruction.result());
        }
    }

    fn allows(&mut self, instruction: &Instruction) -> bool {
        let Instruction { op, words, .. } = *instruction;
        let has_literals = matches!(op, Op::Constant | Op::SpecConstant);
        // Any word may be a literal that only looks like one of those ids.
        if has_literals || !words.iter().any(|word| self.depends(*word)) {
            return true;
        }
        // A whole value of such a type may be built or taken apart by literal indexes.
        if instruction.result_type().is_some_and(|it| self.types.contains(&it)) {
            return false;
        }
        let mut has_use = false;
        for operand in instruction.operands().filter(|it| it.words.iter().any(|word| self.depends(*word))) {
            match operand.kind {
                Kind::Id => has_use = true,
                Kind::Rest if op == Op::Switch => {}
                Kind::ScopeId | Kind::SemanticsId | Kind::Rest => return false,
                _ => {}
            }
        }
        match (op, words) {
            (Op::SpecConstantTrue | Op::SpecConstantFalse, _) => true,
            (Op::SpecConstantComposite, [of_type, _, parts @ ..]) => {
                matches!(self.module.as_type(*of_type), Type::Vector { .. }) && self.need(parts, ANY)
            }
            (Op::SpecConstantOp, [_, id, ..]) => self.folds(instruction) && self.need(&[*id], ANY),
            _ if op.is_spec_constant() => false,
            _ if !has_use => true,
            (Op::TypeArray, [_, _, length]) => !self.values.contains(length) || self.need(&[*length], LENGTH),
            (Op::TypeStruct | Op::MemberName, _) => true,
            (Op::TypePointer, [_, class, _]) => {
                use StorageClass as Class;
                // These have no layout and no locations.
                matches!(
                    Class(*class),
                    Class::Function | Class::Private | Class::Workgroup | Class::UniformConstant
                )
            }
            (Op::Decorate, [id, decoration, values @ ..]) => match Decoration(*decoration) {
                Decoration::BuiltIn if values == [BuiltIn::WorkgroupSize.0] => {
                    let size = self.module.definition(*id).filter(|it| it.op == Op::SpecConstantComposite);
                    size.is_some_and(|it| self.need_workgroup(it.words_from(2)))
                }
                other => matches!(other, Decoration::SpecId | Decoration::RelaxedPrecision),
            },
            (Op::ExecutionModeId, [_, mode, axes @ ..]) => {
                ExecutionMode(*mode) == ExecutionMode::LocalSizeId && self.need_workgroup(axes)
            }
            (Op::AccessChain | Op::InBoundsAccessChain, [_, _, _, indexes @ ..]) => self
                .need(&Vec::from_iter(indexes.iter().copied().filter(|it| self.values.contains(it))), INDEX),
            (Op::ExtInst, [_, _, set, ..]) => self.module.definition(*set).is_some_and(|set| {
                let name = set.text(1);
                name == "GLSL.std.450" || name.starts_with("NonSemantic.Shader.DebugInfo")
            }),
            _ => MOVES.contains(&op) || COMPUTATIONS.iter().any(|it| it.contains(&op.0)),
        }
    }

    /// Whether the optimizer is certain to make a plain constant of it.
    fn folds(&self, operation: &Instruction) -> bool {
        let is_word = |of_type: Option<Id>| match of_type.map(|it| self.module.as_type(it)) {
            Some(Type::Number(number)) => number.width == 32 && !number.is_float(),
            other => matches!(other, Some(Type::Bool)),
        };
        is_word(operation.result_type())
            && match (operation.word(2).map(Op), operation.words_from(3)) {
                (Some(Op::CompositeExtract), &[vector, _]) => {
                    let of_type = self.module.type_of(vector).map(|it| self.module.as_type(it));
                    matches!(of_type, Some(Type::Vector { component, .. }) if Some(component) == operation.result_type())
                }
                (Some(Op::UConvert | Op::SConvert | Op::Bitcast | Op::BitFieldUExtract), _) => false,
                (_, operands) => operands.iter().all(|it| is_word(self.module.type_of(*it))),
            }
    }

    fn need_workgroup(&mut self, axes: &[Id]) -> bool {
        use ExecutionMode as Mode;
        let shapes =
            [Mode::DerivativeGroupQuadsKHR, Mode::DerivativeGroupLinearKHR, Mode::TileShadingRateQCOM];
        self.module.modes().all(|it| !shapes.contains(&it.mode)) && self.need(axes, AXIS)
    }

    /// Always true: whether it is so shows with the values.
    fn need(&mut self, ids: &[Id], range: Range) -> bool {
        for &id in ids {
            // A narrow signed number is negative long before it leaves the range.
            let width =
                self.module.type_of(id).and_then(|it| self.module.as_numbers(it)).map_or(64, |it| it.0.width);
            let most = if range == ANY { u64::MAX } else { u64::MAX >> (65 - width.clamp(2, 64)) };
            self.needs.push((id, *range.start()..=most.min(*range.end())));
        }
        true
    }
}
