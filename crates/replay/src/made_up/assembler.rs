//! Writes a small module with one entry point, `main`, of one block.

use std::collections::{BTreeSet, HashMap};

use spvguard_check::spirv::{
    self, Capability, Decoration, ExecutionMode, ExecutionModel, Id, MAGIC, Number, NumberKind, Op,
    StorageClass,
};

pub const UINT: Number = Number { kind: NumberKind::Unsigned, width: 32 };
pub const FLOAT: Number = Number { kind: NumberKind::Float, width: 32 };
const MAIN: Id = 1;

pub struct Assembler {
    model: ExecutionModel,
    /// The last instruction of the block.
    pub end: (Op, Vec<u32>),
    last_id: Id,
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<&'static str>,
    interface: Vec<Id>,
    modes: Vec<u32>,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    body: Vec<u32>,
    /// Types and constants, which are declared once.
    declared: HashMap<(Op, Vec<u32>), Id>,
}

fn push(section: &mut Vec<u32>, op: Op, words: &[u32]) {
    section.push((words.len() as u32 + 1) << 16 | op.0);
    section.extend(words);
}

fn text(text: &str) -> Vec<u32> {
    spirv::words(&[text.as_bytes(), &[0; 4]].concat())
}

impl Assembler {
    pub fn new(model: ExecutionModel) -> Self {
        let (extensions, interface, modes, decorations, globals, body, declared) = Default::default();
        Self {
            model,
            end: (Op::Return, Vec::new()),
            last_id: MAIN,
            capabilities: [Capability::Shader].into(),
            extensions,
            interface,
            modes,
            decorations,
            globals,
            body,
            declared,
        }
    }

    pub fn require(&mut self, capability: Capability, extension: Option<&'static str>) {
        self.capabilities.insert(capability);
        self.extensions.extend(extension);
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        push(&mut self.modes, Op::ExecutionMode, &[&[MAIN, mode.0], operands].concat());
    }

    pub fn decorate(&mut self, id: Id, member: Option<u32>, decoration: Decoration, value: Option<u32>) {
        let words = Vec::from_iter([id].into_iter().chain(member).chain([decoration.0]).chain(value));
        push(&mut self.decorations, if member.is_some() { Op::MemberDecorate } else { Op::Decorate }, &words);
    }

    fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    /// A type of its own, which can be decorated.
    pub fn new_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.new_id();
        push(&mut self.globals, op, &[&[id], operands].concat());
        id
    }

    pub fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        let key = (op, operands.to_vec());
        let id = self.declared.get(&key).copied().unwrap_or_else(|| match operands {
            &[of_type, value] if op == Op::Constant => {
                let id = self.new_id();
                push(&mut self.globals, op, &[of_type, id, value]);
                id
            }
            _ => self.new_type(op, operands),
        });
        *self.declared.entry(key).or_insert(id)
    }

    pub fn number(&mut self, Number { kind, width }: Number) -> Id {
        match kind {
            NumberKind::Float => self.declare(Op::TypeFloat, &[width]),
            kind => self.declare(Op::TypeInt, &[width, (kind == NumberKind::Signed).into()]),
        }
    }

    pub fn vector(&mut self, number: Number, count: u32) -> Id {
        let component = self.number(number);
        self.declare(Op::TypeVector, &[component, count])
    }

    pub fn array(&mut self, element: Id, length: u32) -> Id {
        let length = self.constant(length);
        self.declare(Op::TypeArray, &[element, length])
    }

    pub fn constant(&mut self, value: u32) -> Id {
        let uint = self.number(UINT);
        self.declare(Op::Constant, &[uint, value])
    }

    pub fn variable(&mut self, class: StorageClass, holds: Id) -> Id {
        let (pointer, id) = (self.declare(Op::TypePointer, &[class.0, holds]), self.new_id());
        push(&mut self.globals, Op::Variable, &[pointer, id, class.0]);
        self.interface.push(id);
        id
    }

    /// An instruction with a result.
    pub fn compute(&mut self, op: Op, of_type: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        push(&mut self.body, op, &[&[of_type, id], operands].concat());
        id
    }

    pub fn perform(&mut self, op: Op, operands: &[u32]) {
        push(&mut self.body, op, operands);
    }

    /// In the lowest version of SPIR-V that its stage has.
    pub fn finish(mut self) -> Vec<u32> {
        const LOGICAL_AND_GLSL450: [u32; 2] = [0, 1];
        let void = self.declare(Op::TypeVoid, &[]);
        let (function, label) = (self.declare(Op::TypeFunction, &[void]), self.new_id());
        let is_recent = [Capability::MeshShadingEXT, Capability::RayTracingKHR]
            .iter()
            .any(|it| self.capabilities.contains(it));
        let mut words = vec![MAGIC, if is_recent { 0x1_0400 } else { 0x1_0000 }, 0, self.last_id + 1, 0];
        self.capabilities.iter().for_each(|it| push(&mut words, Op::Capability, &[it.0]));
        self.extensions.iter().for_each(|it| push(&mut words, Op::Extension, &text(it)));
        push(&mut words, Op::MemoryModel, &LOGICAL_AND_GLSL450);
        push(
            &mut words,
            Op::EntryPoint,
            &[&[self.model.0, MAIN][..], &text("main"), &self.interface].concat(),
        );
        words.extend([self.modes, self.decorations, self.globals].concat());
        push(&mut words, Op::Function, &[void, MAIN, 0, function]);
        push(&mut words, Op::Label, &[label]);
        words.extend(self.body);
        push(&mut words, self.end.0, &self.end.1);
        push(&mut words, Op::FunctionEnd, &[]);
        words
    }
}
