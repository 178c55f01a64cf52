//! Whole functions.

use spirv::{Instruction, Module, Op, StorageClass, Type};

use super::{Cut, Pass, REMOVE, Site, sites_where};
use crate::cutter::{Cutter, can_be_null};

pub const FUNCTIONS: Pass = Pass { sites: |module, _| other_functions(module), cut: REMOVE };

/// A function takes the place of the entry point's, so that no call has to lead to it.
pub const PROMOTE: Pass = Pass {
    sites: |module, _| if module.entry_points().count() == 1 { other_functions(module) } else { Vec::new() },
    cut: Cut::Together(|cutter, sites| _ = promote(cutter, cutter.module.instructions[sites[0].0])),
};

fn other_functions(module: &Module) -> Vec<Site> {
    sites_where(module, |it| {
        it.op == Op::Function && module.entry_points().all(|entry| it.result() != Some(entry.function))
    })
}

fn promote(cutter: &mut Cutter, function: Instruction) -> Option<()> {
    let (module, id) = (cutter.module, function.result()?);
    let (entry, body) = (module.entry_points().next()?.function, module.function(id));
    let &[void, _, control, of_type] = module.function(entry).first()?.words else { return None };
    let label = body.iter().find(|it| it.op == Op::Label)?;
    module.function(entry).iter().for_each(|it| cutter.remove(it.index));
    cutter.redirect(entry, id);
    cutter.replace(function.index, Op::Function, vec![void, id, control, of_type]);

    let mut start = vec![(Op::Label, label.words.to_vec())];
    for parameter in body.iter().filter(|it| it.op == Op::FunctionParameter && it.words.len() == 2) {
        if let Type::Pointer { class: class @ StorageClass::Function, .. } =
            module.as_type(parameter.words[0])
        {
            start.push((Op::Variable, [parameter.words, &[class.0]].concat()));
            cutter.replace_with_all(parameter.index, Vec::new());
        } else if can_be_null(module, parameter) {
            cutter.make_null(parameter.index);
        } else {
            let global =
                module.variables().find(|it| it.declaration.result_type() == parameter.result_type());
            cutter.forward(parameter.index, global?.id);
        }
    }
    cutter.replace_with_all(label.index, start);
    body.iter()
        .filter(|it| it.op == Op::ReturnValue)
        .for_each(|it| cutter.replace(it.index, Op::Return, Vec::new()));
    Some(())
}
