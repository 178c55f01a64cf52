//! `non-uniform`: whatever a dynamic index has picked from an array of descriptors is marked NonUniform.

use std::collections::BTreeSet;

use spirv::{Capability, Decoration, Id, Op};

use crate::pass::Pass;
use crate::sanitize::descriptors::{dynamic_index, passes_on};

pub fn apply(pass: &mut Pass) {
    let (module, mut picked, mut indexes) = (pass.module, BTreeSet::<Id>::new(), BTreeSet::new());
    // A function may stand before its caller, so each round may reach one more level of calls.
    loop {
        let known = picked.len();
        for &instruction in pass.all_code() {
            if let (Op::FunctionCall, [_, _, callee, arguments @ ..]) = (instruction.op, instruction.words) {
                let parameters = module.function(*callee).iter().filter(|it| it.op == Op::FunctionParameter);
                let reached = arguments.iter().zip(parameters).filter(|it| picked.contains(it.0));
                picked.extend(Vec::from_iter(reached.map(|it| it.1.words[1])));
            } else if passes_on(pass, instruction) {
                let index = dynamic_index(pass, instruction);
                indexes.extend(index);
                if index.is_some() || instruction.ids().any(|it| picked.contains(&it)) {
                    picked.insert(instruction.words[1]);
                }
            }
        }
        if picked.len() == known {
            break;
        }
    }
    for id in picked.union(&indexes).filter(|it| !module.is_decorated(**it, Decoration::NonUniform)) {
        pass.editor.require(Capability::ShaderNonUniform);
        pass.editor.decorate(*id, None, Decoration::NonUniform, None);
    }
}
