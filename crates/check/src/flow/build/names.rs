//! What the source calls a variable, and a part of it.

use super::Shapes;
use crate::flow::Program;
use spirv::{Id, Op, Type, Variable};

/// The smallest part that has all these scalars, such as `%light.color.zw`. They are in rising order.
pub fn name_of_part(program: Program, variable: &Variable, scalars: &[u64]) -> String {
    let (module, shapes) = (program.module, Shapes::new(program));
    let mut name =
        module.debug_name(variable.id).map_or_else(|| module.label(variable.id), |it| format!("%{it}"));
    let (Some(mut type_id), Some(&first), Some(&last)) = (variable.holds, scalars.first(), scalars.last())
    else {
        return name;
    };
    let mut start = 0;
    while (scalars.len() as u64) < shapes.scalars(type_id) {
        let index = match module.as_type(type_id) {
            Type::Vector { count: ..=4, .. } => {
                let letters = scalars.iter().filter_map(|it| "xyzw".chars().nth((it - start) as usize));
                return format!("{name}.{}", String::from_iter(letters));
            }
            _ => shapes.part_at(type_id, first - start),
        };
        let inner = index.filter(|_| index == shapes.part_at(type_id, last - start));
        let Some((index, inner)) = inner.and_then(|it| Some((it, shapes.inner(type_id, Some(it))?))) else {
            break;
        };
        name += &match module.as_type(type_id) {
            Type::Struct { .. } => format!(".{}", member_name(program, type_id, index)),
            _ => format!("[{index}]"),
        };
        // In an invalid module a type may hold itself.
        let place = |id| module.definition(id).map(|it| it.index);
        let Some(own) = inner.start.filter(|_| place(inner.type_id) < place(type_id)) else { break };
        (type_id, start) = (inner.type_id, start + own);
    }
    name
}

fn member_name(program: Program, structure: Id, member: u64) -> String {
    let mut all = program.module.all(Op::MemberName);
    let own = all.find(|it| it.word(0) == Some(structure) && it.word(1).map(u64::from) == Some(member));
    own.map(|it| it.text(2)).filter(|it| !it.is_empty()).unwrap_or_else(|| member.to_string())
}
