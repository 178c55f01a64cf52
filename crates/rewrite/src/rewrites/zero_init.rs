//! `zero-init`: variables and undefined values start as 0.

use spirv::{BuiltIn, Capability, ExecutionModel, Id, Module, Op, StorageClass, Type};

use super::outputs::{self, Output};
use crate::builder::{Builder, Value};
use crate::pass::Pass;
use crate::{Recipe, shapes};

pub fn apply(pass: &mut Pass, recipe: &Recipe) {
    let module = pass.module;
    let first_function = pass.all_code()[0].index;
    for instruction in module.all_where(|op| op == Op::Variable || op == Op::Undef) {
        match *instruction.words {
            // A constant may be made of this value, so it keeps its place.
            [of_type, id] if has_null(module, of_type) && instruction.index < first_function => {
                pass.editor.replace(instruction.index, Op::ConstantNull, vec![of_type, id])
            }
            [of_type, id] if has_null(module, of_type) => {
                let zero = pass.null(of_type);
                pass.editor.redirect(id, zero);
                pass.editor.remove(instruction.index);
            }
            [pointer, id, class]
                if [StorageClass::Function, StorageClass::Private].contains(&StorageClass(class)) =>
            {
                let Some((_, holds)) = module.pointee(id).filter(|it| has_null(module, it.1)) else {
                    continue;
                };
                let zero = pass.null(holds);
                match StorageClass(class) {
                    StorageClass::Function => {
                        pass.editor.replace(instruction.index, Op::Variable, vec![pointer, id, class, zero])
                    }
                    // The new constant stands after the variable, so it cannot be its initializer.
                    _ if is_of_stage(pass, id) => pass.emit(Op::Store, &[id, zero]),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    for output in outputs::of(pass).into_iter().filter(|it| is_own_and_harmless(pass, it)).collect::<Vec<_>>()
    {
        let (whole, holds) = match module.array_levels(output.variable.holds.unwrap_or(0)).next() {
            Some(_) if output.member.is_some_and(|it| it > 0) => continue,
            Some(_) => (Output { member: None, ..output }, output.variable.holds.unwrap_or(0)),
            None => (output, output.holds),
        };
        if has_null(module, holds) {
            let zero = pass.null(holds);
            whole.store(pass, &[], holds, zero);
        }
    }
    let start =
        module.function(pass.entry.function).iter().find(|it| it.op == Op::FunctionCall).map(|it| it.index);
    let start = start.expect("the wrapper calls the program's entry point");
    pass.put_before(start);
    if clear_shared_memory(pass, recipe) {
        pass.put_blocks_before(start);
    }
}

/// From SPIR-V 1.4 on, an entry point lists every global variable that it may use.
fn is_of_stage(pass: &Pass, variable: Id) -> bool {
    pass.module.version() < (1, 4) || pass.entry.interface.contains(&variable)
}

/// A type that may only be loaded and stored has no constants.
fn has_null(module: &Module, of_type: Id) -> bool {
    match module.as_type(of_type) {
        Type::Bool => true,
        Type::Number(number) => match (number.width, number.is_float()) {
            (8, false) => module.declaration(Capability::Int8).is_some(),
            (16, false) => module.declaration(Capability::Int16).is_some(),
            (16, true) => module.declaration(Capability::Float16).is_some(),
            (width, _) => width >= 32,
        },
        Type::Vector { component: part, .. } | Type::Matrix { column: part, .. } => has_null(module, part),
        Type::Array { element, .. } => {
            shapes::holds_only_numbers(module, of_type) && has_null(module, element)
        }
        Type::Struct { members } => members.iter().all(|it| has_null(module, *it)),
        _ => false,
    }
}

/// Invocations share the outputs of other stages. And most built-ins, such as the depth, take effect by being written at all.
fn is_own_and_harmless(pass: &Pass, output: &Output) -> bool {
    use ExecutionModel as Model;
    let declares = |capability| pass.module.declaration(capability).is_some();
    [Model::Vertex, Model::TessellationEvaluation, Model::Geometry, Model::Fragment]
        .contains(&pass.entry.model)
        && output.variable.initializer().is_none()
        && match output.built_in {
            None | Some(BuiltIn::Position) => true,
            Some(BuiltIn::ClipDistance) => declares(Capability::ClipDistance),
            Some(BuiltIn::CullDistance) => declares(Capability::CullDistance),
            Some(_) => false,
        }
}

/// The invocations share the work, and wait for each other. Gives whether there is any.
fn clear_shared_memory(pass: &mut Pass, recipe: &Recipe) -> bool {
    let module = pass.module;
    let used = module.usage(&pass.entry).variables.into_iter();
    let shared = used.filter(|it| it.class == StorageClass::Workgroup && it.initializer().is_none());
    let shared =
        Vec::from_iter(shared.filter_map(|it| Some((it.id, it.holds.filter(|it| has_null(module, *it))?))));
    if shared.is_empty() {
        return false;
    }
    let own = pass.uint_built_in(BuiltIn::LocalInvocationIndex, 1);
    for (variable, holds) in shared {
        match recipe.workgroup {
            Some(room) => clear(pass, (variable, holds), Some((own, room.invocations))),
            None => clear_by_first(pass, (variable, holds), own),
        }
    }
    let [scope, semantics] = pass.barrier_operands();
    pass.emit(Op::ControlBarrier, &[scope, scope, semantics]);
    true
}

fn clear_by_first(pass: &mut Pass, place: (Id, Id), own: Value) {
    let is_first = pass.is(own, 0u32);
    let end = pass.begin_if(is_first);
    clear(pass, place, None);
    pass.end_if(end);
}

/// With `share`, this is the invocation of that index among so many. An array takes a loop, since drivers unroll its store.
fn clear(pass: &mut Pass, (pointer, holds): (Id, Id), share: Option<(Value, u32)>) {
    let part = |builder: &mut Builder, of_type, index: Value| {
        let pointer_type = builder.editor.declare(Op::TypePointer, &[StorageClass::Workgroup.0, of_type]);
        (builder.emit_value(Op::AccessChain, pointer_type, &[pointer, index.id]), of_type)
    };
    match (pass.module.as_type(holds), share) {
        (Type::Array { element, length: Some(length) }, _) => {
            let (first, step) = share.unwrap_or_else(|| (pass.uint(0), 1));
            let (counter, length) = (pass.counter(), pass.value(length).expect("a length is a number"));
            let length = pass.as_uint(length);
            pass.store(counter, first);
            let open = pass.begin_while(|builder| {
                let index = builder.load(counter);
                builder.compare(Op::ULessThan, index, length)
            });
            let index = pass.load(counter);
            let (place, next) = (part(pass, element, index), pass.add(index, step));
            clear(pass, place, None);
            pass.store(counter, next);
            pass.end_while(open);
        }
        (Type::Struct { members }, _) => {
            for (at, member) in (0..).zip(members) {
                let index = pass.uint(at);
                let place = part(pass, *member, index);
                clear(pass, place, share);
            }
        }
        (_, Some((own, _))) => clear_by_first(pass, (pointer, holds), own),
        (_, None) => {
            let zero = pass.null(holds);
            match pass.has_vulkan_memory_model() {
                true => pass.emit(Op::Store, &[pointer, zero, spirv::MemoryAccess::NonPrivatePointer.0]),
                false => pass.emit(Op::Store, &[pointer, zero]),
            }
        }
    }
}
