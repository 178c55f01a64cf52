//! `hide`: the stage draws and writes nothing.

use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Number, Op, StorageClass};

use super::outputs;
use crate::pass::Pass;

/// The call of the program's own entry point gives way to the least that the stage must do.
pub fn apply(pass: &mut Pass) {
    use ExecutionModel as Model;
    let (zero, end) = (pass.uint(0).id, pass.last_return().index);
    let mut ending = (Op::Return, Vec::new());
    match pass.entry.model {
        Model::Fragment => {
            // An early test would write the depth all the same.
            let early = [ExecutionMode::EarlyFragmentTests, ExecutionMode::PostDepthCoverage];
            pass.module
                .modes()
                .filter(|it| early.contains(&it.mode))
                .for_each(|it| pass.editor.remove(it.declaration.index));
            ending.0 = Op::Kill;
        }
        Model::Vertex | Model::TessellationEvaluation => move_out_of_sight(pass),
        Model::TessellationControl => discard_patch(pass),
        Model::TaskEXT => ending = (Op::EmitMeshTasksEXT, vec![zero; 3]),
        Model::MeshEXT => pass.emit(Op::SetMeshOutputsEXT, &[zero; 2]),
        Model::AnyHitKHR => ending.0 = Op::IgnoreIntersectionKHR,
        _ => {}
    }
    pass.put_before(end);
    pass.editor.replace(end, ending.0, ending.1);
    let wrapper = pass.module.function(pass.entry.function);
    wrapper.iter().filter(|it| it.op == Op::FunctionCall).for_each(|it| pass.editor.remove(it.index));
}

fn move_out_of_sight(pass: &mut Pass) {
    for output in outputs::of(pass) {
        let value = match output.built_in {
            Some(BuiltIn::Position) => outputs::floats(pass, &[2.0, 2.0, 2.0, 1.0]),
            // A pipeline of points needs a size. Writing one takes a feature in the later stages.
            Some(BuiltIn::PointSize) if pass.entry.model == ExecutionModel::Vertex => {
                outputs::floats(pass, &[1.0])
            }
            _ => continue,
        };
        let of_type = pass.type_id(value.number, value.lanes);
        if of_type == output.holds {
            output.store(pass, &[], of_type, value.id);
        }
    }
}

/// An outer level of 0 discards it.
fn discard_patch(pass: &mut Pass) {
    let own = outputs::of(pass).into_iter().find(|it| it.built_in == Some(BuiltIn::TessLevelOuter));
    let (float, zero) = (pass.type_id(Some(Number::FLOAT), 1), outputs::floats(pass, &[0.0]));
    if let Some(levels) = own {
        return levels.store(pass, &[0], float, zero.id);
    }
    let holds = pass.editor.array_type(float, 4);
    let (levels, zeros) = (pass.variable(StorageClass::Output, holds), pass.null(holds));
    pass.editor.decorate(levels, None, Decoration::BuiltIn, Some(BuiltIn::TessLevelOuter.0));
    pass.editor.decorate(levels, None, Decoration::Patch, None);
    pass.emit(Op::Store, &[levels, zeros]);
}
