//! On each way out of the shader, the invocation writes its faults to the report buffer.

use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Id, Number, Op, StorageClass, glsl};
use spvguard_calls::sanitizer::buffer::{self, Payload};

use super::faults::Faults;
use super::{ReportBuffer, Sanitizer};
use crate::builder::{Builder, UINT, Value};
use crate::pass::Pass;
use crate::shapes;

/// A report looks at this many slots for its own or a free one.
const MOST_PROBES: u32 = 16;

/// After these, an invocation can write nothing.
const EXITS: [Op; 7] = [
    Op::Kill,
    Op::TerminateInvocation,
    Op::DemoteToHelperInvocation,
    Op::EmitMeshTasksEXT,
    Op::IgnoreIntersectionKHR,
    Op::TerminateRayKHR,
    Op::AbortKHR,
];

pub fn add(pass: &mut Pass, sanitizer: &Sanitizer) {
    let (write_report, site) = (report_writer(pass, sanitizer), pass.counter());
    let write_all = all_writer(pass, &sanitizer.faults, site, write_report);
    let exits = pass.all_code().iter().copied().filter(|it| EXITS.contains(&it.op));
    for exit in exits.chain([pass.last_return()]) {
        let position = position(pass);
        pass.call(write_all, &position);
        pass.put_before(exit.index);
    }
    if sanitizer.recipe.allows_early_tests && is_pure_fragment_shader(pass) {
        let entry = pass.entry.clone();
        pass.editor.add_mode(&entry, ExecutionMode::EarlyFragmentTests, &[]);
    }
}

/// What tells this invocation from the others.
fn position(pass: &mut Pass) -> [Value; 3] {
    let parts = match pass.entry.model {
        ExecutionModel::Fragment => {
            let coordinate = pass.built_in(BuiltIn::FragCoord, Some(Number::FLOAT), 4);
            Vec::from([0, 1].map(|lane| {
                let lane = pass.lane(coordinate, lane);
                pass.compute(Op::ConvertFToU, UINT, 1, &[lane.id])
            }))
        }
        ExecutionModel::Vertex => {
            [BuiltIn::VertexIndex, BuiltIn::InstanceIndex].map(|it| pass.uint_built_in(it, 1)).into()
        }
        ExecutionModel::TessellationControl
        | ExecutionModel::TessellationEvaluation
        | ExecutionModel::Geometry => {
            vec![pass.uint_built_in(BuiltIn::PrimitiveId, 1)]
        }
        model => {
            let has_workgroups = spvguard_check::stage::stage_of(model).has_workgroups();
            let id = pass.uint_built_in(
                if has_workgroups { BuiltIn::GlobalInvocationId } else { BuiltIn::LaunchIdKHR },
                3,
            );
            pass.lanes(id)
        }
    };
    [0, 1, 2].map(|at| parts.get(at).copied().unwrap_or_else(|| pass.uint(0)))
}

/// The function takes one fault after another out of the notes, so that the code which writes one stands only once.
fn all_writer(pass: &mut Pass, faults: &Faults, site: Id, write_report: Id) -> Id {
    let (used_at, uint) = (pass.counter(), pass.type_id(UINT, 1));
    // The list ends in a 0, which stands for no site.
    let sites = Vec::from_iter(faults.sites.iter().map(|it| it.0).chain([0]).map(|it| pass.uint(it).id));
    let list_type = pass.editor.array_type(uint, sites.len() as u32);
    let list = pass.editor.declare(Op::ConstantComposite, &[&[list_type], &sites[..]].concat());
    let [list_pointer, site_pointer] =
        [list_type, uint].map(|it| pass.editor.declare(Op::TypePointer, &[StorageClass::Function.0, it]));
    pass.function(|builder, [x, y, z]| {
        let variable = builder.emit_value(Op::Variable, list_pointer, &[StorageClass::Function.0]);
        let has_any = |builder: &mut Builder| {
            let notes = Vec::from_iter(
                faults
                    .masks
                    .iter()
                    .chain(faults.traces.iter().map(|it| &it.1.site))
                    .map(|it| builder.load(*it)),
            );
            let all = notes.into_iter().reduce(|all, note| builder.binary(Op::BitwiseOr, all, note));
            builder.is_not(all.expect("there is a check"), 0u32)
        };
        // A software GPU runs a loop's body once even where no lane needs it, and skips only a branch.
        let is_needed = has_any(builder);
        let end = builder.begin_if(is_needed);
        builder.while_loop(has_any, |builder| {
            builder.emit(Op::Store, &[variable, list]);
            let bit = take_bit(builder, faults);
            let pointer = builder.emit_value(Op::AccessChain, site_pointer, &[variable, bit.id]);
            let of_bit = builder.load(pointer);
            builder.store(site, of_bit);
            builder.store(used_at, 0u32);
            for (_, trace) in &faults.traces {
                let [taken, own, own_use] = [site, trace.site, trace.used_at].map(|it| builder.load(it));
                let is_next = builder.is(taken, 0u32);
                builder.store_if(is_next, site, own);
                builder.store_if(is_next, used_at, own_use);
                builder.store_if(is_next, trace.site, 0u32);
            }
            let [site, used_at] = [site, used_at].map(|it| builder.load(it));
            builder.call(write_report, &[site, used_at, x, y, z]);
        });
        builder.end_if(end);
    })
}

/// Clears the first bit of the masks that is set, and gives its number. With none, that is the number of sites.
fn take_bit(builder: &mut Builder, faults: &Faults) -> Value {
    let none = builder.uint(faults.sites.len() as u32);
    (0..).zip(&faults.masks).fold(none, |taken, (rank, &variable)| {
        let mask = builder.load(variable);
        let (is_open, is_set) = (builder.is(taken, none), builder.is_not(mask, 0u32));
        let (is_next, less) = (builder.and(is_open, is_set), builder.binary(Op::ISub, mask, 1u32));
        let rest = builder.mask(mask, less);
        builder.store_if(is_next, variable, rest);
        let lowest = builder.glsl(glsl::FindILsb, &[mask]);
        let bit = builder.add(lowest, 32u32 * rank);
        builder.select(is_next, bit, taken)
    })
}

/// The first invocation with a fault takes a slot and fills it. Each later one only counts itself there.
fn report_writer(pass: &mut Pass, Sanitizer { recipe, faults, buffer, .. }: &Sanitizer) -> Id {
    let (probes, buffer) = (pass.counter(), buffer.expect("a report has a buffer"));
    pass.function(|builder, [site, used_at, x, y, z]| {
        let key = buffer.key(builder, site);
        let start = builder.binary(Op::ShiftRightLogical, key, 32 - buffer::SLOT_COUNT.ilog2());
        builder.store(probes, 0u32);
        let may_probe = |builder: &mut Builder| {
            let done = builder.load(probes);
            builder.compare(Op::ULessThan, done, MOST_PROBES)
        };
        builder.while_loop(may_probe, |builder| {
            let done = builder.load(probes);
            let (next, place) = (builder.add(done, 1u32), builder.add(start, done));
            builder.store(probes, next);
            let place = builder.mask(place, buffer::SLOT_COUNT - 1);
            let offset = builder.binary(Op::IMul, place, buffer::SLOT_WORDS);
            let slot = builder.add(offset, buffer::SLOTS);
            let key_word = builder.add(slot, buffer::KEY);
            let owner = buffer.load(builder, key_word);
            let is_free = builder.is(owner, 0u32);
            builder.if_then(is_free, |builder| {
                let earlier = buffer.claim(builder, key_word, key);
                let is_first = builder.is(earlier, 0u32);
                builder.if_then(is_first, |builder| {
                    let (has_values, values) = values_of(builder, faults, site);
                    let [low, high, stage] =
                        [recipe.shader.0 as u32, (recipe.shader.0 >> 32) as u32, recipe.stage.0]
                            .map(|it| builder.uint(it));
                    let payload = Payload {
                        shader: [low, high],
                        stage,
                        site,
                        used_at,
                        has_values,
                        values,
                        position: [x, y, z],
                    };
                    fill(builder, buffer, slot, key, payload);
                });
            });
            let owner = buffer.load(builder, key_word);
            let is_own = builder.is(owner, key);
            builder.if_then(is_own, |builder| {
                let at = builder.add(slot, buffer::COUNT);
                count(builder, buffer, at);
                builder.emit(Op::Return, &[]);
            });
        });
        let at = builder.uint(buffer::DROPPED);
        count(builder, buffer, at);
    })
}

fn values_of(builder: &mut Builder, faults: &Faults, site: Value) -> (Value, [Value; 3]) {
    let zero = builder.uint(0);
    faults.notepads.iter().fold((zero, [zero; 3]), |(has_values, values), notepad| {
        let noted = builder.load(notepad.site);
        let is_own = builder.is(noted, site);
        let values = [0, 1, 2].map(|at| {
            let own = builder.load(notepad.values[at]);
            builder.select(is_own, own, values[at])
        });
        (builder.select(is_own, 1u32, has_values), values)
    })
}

fn fill(builder: &mut Builder, buffer: ReportBuffer, slot: Value, key: Value, payload: Payload<Value>) {
    let checksum = (buffer::PAYLOAD..).zip(payload.words()).fold(key, |sum, (offset, word)| {
        let at = builder.add(slot, offset);
        buffer.store(builder, at, word);
        builder.add(sum, word)
    });
    let at = builder.add(slot, buffer::CHECKSUM);
    buffer.store(builder, at, checksum);
    buffer.increment(builder, buffer::TAKEN);
}

fn count(builder: &mut Builder, buffer: ReportBuffer, at: Value) {
    let so_far = buffer.load(builder, at);
    let has_room = builder.compare(Op::ULessThan, so_far, buffer::MOST_COUNTED);
    builder.if_then(has_room, |builder| buffer.increment(builder, at));
}

/// Whether the program's shader affects nothing but its colors. A driver then tests depth first, and our stores must not
/// take that away: hidden pixels would run, cost and report.
fn is_pure_fragment_shader(pass: &Pass) -> bool {
    let module = pass.module;
    let has_effect = |(instruction, _): (spirv::Instruction, u32)| {
        let is_external = |pointer| {
            let own = [StorageClass::Function, StorageClass::Private, StorageClass::Output];
            module.pointee(pointer).is_none_or(|it| !own.contains(&it.0))
        };
        EXITS.contains(&instruction.op)
            || instruction.op == Op::ImageWrite
            || instruction.op == Op::ExtInst && module.as_glsl(instruction).is_none()
            || shapes::accessed_pointers(instruction)
                .into_iter()
                .any(|(pointer, writes)| writes && is_external(pointer))
    };
    let is_built_in_output = |id: &Id| {
        module.as_variable(*id).is_some_and(|it| it.class == StorageClass::Output)
            && module.is_decorated(*id, Decoration::BuiltIn)
    };
    // With the depth written first, a shader that reads its attachments or its coverage could see other values.
    let reads_attachments = module
        .all(Op::TypeImage)
        .any(|it| module.as_image(it.words[0]).is_some_and(|it| it.is_input_attachment()))
        || [Op::DepthAttachmentReadEXT, Op::StencilAttachmentReadEXT]
            .iter()
            .any(|op| module.all(*op).next().is_some());
    let is_mask = |id: &Id| module.decoration(*id, Decoration::BuiltIn) == Some(BuiltIn::SampleMask.0);
    module.modes().all(|it| it.mode == ExecutionMode::OriginUpperLeft)
        && !reads_attachments
        && !pass.entry.interface.iter().any(|id| is_built_in_output(id) || is_mask(id))
        && !pass.own_code().any(has_effect)
}
