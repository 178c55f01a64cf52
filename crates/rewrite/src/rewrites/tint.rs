//! `tint`: the first color of a fragment shader turns magenta.

use spirv::{Decoration, ExecutionModel, Number, Op};

use super::outputs::{self, Output};
use crate::pass::Pass;

const MAGENTA: [f32; 4] = [1.0, 0.0, 1.0, 1.0];

pub fn apply(pass: &mut Pass) {
    if pass.entry.model == ExecutionModel::Fragment {
        outputs::of(pass).into_iter().for_each(|it| _ = tint(pass, it));
    }
}

/// The other attachments may hold normals or motion, and stay as they are.
fn tint(pass: &mut Pass, output: Output) -> Option<()> {
    let module = pass.module;
    let decoration = |it| module.decoration(output.variable.id, it);
    let holds = module.element_of(output.holds);
    let like = pass.typed(0, holds).filter(|it| it.number.is_some_and(Number::is_float))?;
    (decoration(Decoration::Location) == Some(0) && decoration(Decoration::Index).unwrap_or(0) == 0)
        .then_some(())?;
    let first = decoration(Decoration::Component).unwrap_or(0) as usize;
    let mut color = outputs::floats(pass, MAGENTA.get(first..first + like.lanes as usize)?);
    if color.number != like.number {
        color = pass.compute(Op::FConvert, like.number, like.lanes, &[color.id]);
    }
    output.store(pass, &vec![0; module.array_levels(output.holds).count()], holds, color.id);
    let end = pass.last_return().index;
    pass.put_before(end);
    Some(())
}
