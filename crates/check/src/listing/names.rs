//! The friendly names that SPIRV-Tools gives ids. An id without one goes by its number.

use foldhash::HashMap;

use super::{MOST_BYTES, literal};
use crate::spirv::{BuiltIn, Decoration, Id, Instruction, Module, Op, StorageClass};

/// SPIRV-Tools has a name for each of these, and we have none for the rare ones.
#[rustfmt::skip]
const NAMED_TYPES: [Op; 11] = [
    Op::TypeInt, Op::TypeFloat, Op::TypeNodePayloadArrayAMDX, Op::TypeOpaque, Op::TypeEvent, Op::TypeDeviceEvent,
    Op::TypeReserveId, Op::TypeQueue, Op::TypePipe, Op::TypePipeStorage, Op::TypeNamedBarrier,
];

#[derive(Default)]
pub struct Names {
    by_id: HashMap<Id, String>,
    /// For each name that is taken: the suffix that the next id to ask for it tries first.
    next_suffix: HashMap<String, u32>,
}

impl Names {
    /// `None` for a rare type, a name that is a number or no UTF-8, and where names take too much room.
    pub fn of(module: &Module) -> Option<Self> {
        let (mut names, mut room) = (Self::default(), MOST_BYTES);
        for instruction in &module.instructions {
            let Some((id, name)) = names.suggestion(module, instruction) else {
                if NAMED_TYPES.contains(&instruction.op) { return None } else { continue }
            };
            // A type's name holds those of its parts, so each may be twice as long as the last.
            room = room.checked_sub(name.len())?;
            // It has gone by its number since then.
            if module.definition(id).is_some_and(|it| it.index < instruction.index) {
                continue;
            }
            if name.parse::<Id>().is_ok() || name.contains(char::REPLACEMENT_CHARACTER) {
                return None;
            }
            let plain = name.bytes().map(|it| if it.is_ascii_alphanumeric() { it as char } else { '_' });
            names.add(id, if name.is_empty() { "_".into() } else { plain.collect() });
        }
        Some(names)
    }

    pub fn get(&self, id: Id) -> Option<&str> {
        self.by_id.get(&id).map(String::as_str)
    }

    /// An id keeps its first name.
    fn add(&mut self, id: Id, wanted: String) {
        if self.by_id.contains_key(&id) {
            return;
        }
        let mut name = wanted.clone();
        while self.next_suffix.contains_key(&name)
            && let Some(suffix) = self.next_suffix.get_mut(&wanted)
        {
            name = format!("{wanted}_{suffix}");
            *suffix += 1;
        }
        self.next_suffix.insert(name.clone(), 0);
        self.by_id.insert(id, name);
    }

    fn suggestion(&self, module: &Module, instruction: &Instruction) -> Option<(Id, String)> {
        let name = |id: Id| self.get(id).map_or_else(|| id.to_string(), String::from);
        Some(match (instruction.op, instruction.words) {
            (Op::Name, &[id, ..]) => (id, instruction.text(1)),
            (Op::Decorate, &[id, decoration, value]) if Decoration(decoration) == Decoration::BuiltIn => {
                (id, built_in_name(BuiltIn(value))?)
            }
            (Op::TypeVoid, &[id]) => (id, "void".into()),
            (Op::TypeBool, &[id]) => (id, "bool".into()),
            (Op::TypeInt, &[id, width, is_signed]) => {
                let sizes = [(8, "char"), (16, "short"), (32, "int"), (64, "long")];
                (
                    id,
                    [if is_signed == 0 { "u" } else { "" }, sizes.iter().find(|it| it.0 == width)?.1]
                        .concat(),
                )
            }
            (Op::TypeFloat, &[id, 16]) => (id, "half".into()),
            (Op::TypeFloat, &[id, 32]) => (id, "float".into()),
            (Op::TypeFloat, &[id, 64]) => (id, "double".into()),
            (Op::TypeVector, &[id, component, count]) => (id, format!("v{count}{}", name(component))),
            (Op::TypeMatrix, &[id, column, count]) => (id, format!("mat{count}{}", name(column))),
            (Op::TypeArray, &[id, element, length]) => {
                (id, format!("_arr_{}_{}", name(element), name(length)))
            }
            (Op::TypeRuntimeArray, &[id, element]) => (id, format!("_runtimearr_{}", name(element))),
            (Op::TypeStruct, &[id, ..]) => (id, format!("_struct_{id}")),
            (Op::TypePointer, &[id, class, pointee]) => {
                (id, format!("_ptr_{}_{}", StorageClass(class), name(pointee)))
            }
            (Op::TypeUntypedPointerKHR, &[id, class]) => (id, format!("_ptr_{}", StorageClass(class))),
            (Op::ConstantTrue, &[_, id]) => (id, "true".into()),
            (Op::ConstantFalse, &[_, id]) => (id, "false".into()),
            (Op::Constant, [of, id, value @ ..]) => {
                (*id, format!("{}_{}", name(*of), literal::typed(module, *of, value)?.replace('-', "n")))
            }
            _ => return None,
        })
    }
}

/// Only the older ones have a name, which is GLSL's where GLSL has them.
fn built_in_name(built_in: BuiltIn) -> Option<String> {
    let is_in_glsl = built_in <= BuiltIn::LocalInvocationIndex
        || [BuiltIn::VertexIndex, BuiltIn::InstanceIndex, BuiltIn::BaseInstance].contains(&built_in);
    if is_in_glsl {
        Some(format!("gl_{built_in}").replace("Id", "ID").replace("Workgroup", "WorkGroup"))
    } else if (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in) {
        Some(format!("{built_in}KHR"))
    } else {
        (built_in <= BuiltIn::SubgroupLocalInvocationId).then(|| built_in.to_string())
    }
}
