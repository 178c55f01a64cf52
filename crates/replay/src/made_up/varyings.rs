//! A partner stage's side of an interface. It sums all that it reads and writes that sum everywhere, so that the
//! driver can drop nothing of the shader as unused or as constant.

use std::collections::HashMap;

use spirv::{
    BuiltIn, Capability, Decoration, Editor, EntryPoint, ExecutionMode, ExecutionModel, Id, Module, Number,
    NumberKind, Op, StorageClass, Type, Variable,
};

use super::Shader;
use crate::Result;

/// Of one variable. No GPU passes as many between two stages.
const MOST_SCALARS: usize = 256;
const DEEPEST: usize = 16;
const WITH_VALUE: [Decoration; 2] = [Decoration::Location, Decoration::Component];
const WITHOUT_VALUE: [Decoration; 3] = [Decoration::Block, Decoration::Patch, Decoration::PerPrimitiveEXT];

pub struct Partner<'a> {
    pub code: Editor<'a>,
    pub entry: EntryPoint<'a>,
    /// The index of the instruction that ends its only block.
    pub end: usize,
    shader: &'a Shader<'a>,
    model: ExecutionModel,
    /// An unsigned integer.
    sum: Id,
    /// Where its variables have an element for each vertex: their length, and the index of the one that is used.
    pub per_vertex: Option<(u32, Id)>,
    /// By the shader's own ids.
    types: HashMap<Id, Shape>,
}

/// A type of the partner's, with the way to each number in it.
#[derive(Clone)]
struct Shape {
    id: Id,
    scalars: Vec<(Vec<u32>, Number)>,
}

impl<'a> Partner<'a> {
    /// `empty` is an `empty_shader`.
    pub(super) fn new(shader: &'a Shader<'a>, empty: &'a Module<'a>) -> Self {
        let (mut code, entry) = (Editor::new(empty), empty.entry_points().next().expect("it has `main`"));
        let (sum, model, end) = (code.uint(1), entry.model, empty.instructions.len() - 2);
        Self { code, entry, end, shader, model, sum, per_vertex: None, types: HashMap::new() }
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        self.code.add_mode(&self.entry, mode, operands);
    }

    pub fn compute(&mut self, op: Op, of_type: Id, operands: &[u32]) -> Id {
        self.code.insert_value(self.end, op, of_type, operands)
    }

    /// Gives what it has read, as an unsigned integer. Of a vector, that is the first component.
    pub fn read_built_in(&mut self, built_in: BuiltIn, number: Number, count: u32) -> Id {
        let holds = self.code.number_type(number, count);
        let variable = self.code.add_variable(&self.entry, StorageClass::Input, holds);
        self.code.decorate(variable, None, Decoration::BuiltIn, Some(built_in.0));
        let path = Vec::from_iter((count > 1).then(|| self.code.uint(0)));
        self.read(variable, StorageClass::Input, &path, number)
    }

    /// For one that is four floats.
    pub fn write_vector(&mut self, decoration: Decoration, value: u32) {
        let vector = self.code.number_type(Number::FLOAT, 4);
        let variable = self.write_floats(vector, 4, self.per_vertex);
        self.code.decorate(variable, None, decoration, Some(value));
    }

    pub fn write_point_size(&mut self) {
        if self.model == ExecutionModel::TessellationEvaluation {
            self.code.require(Capability::TessellationPointSize);
        }
        let shape =
            Shape { id: self.code.number_type(Number::FLOAT, 1), scalars: vec![(Vec::new(), Number::FLOAT)] };
        let variable = self.add_variable(StorageClass::Output, &shape, None);
        self.code.decorate(variable, None, Decoration::BuiltIn, Some(BuiltIn::PointSize.0));
    }

    /// `holds` is a vector or an array of `count` floats. Gives the variable.
    pub fn write_floats(&mut self, holds: Id, count: u32, per_vertex: Option<(u32, Id)>) -> Id {
        let scalars = (0..count).map(|at| (vec![at], Number::FLOAT)).collect();
        self.add_variable(StorageClass::Output, &Shape { id: holds, scalars }, per_vertex)
    }

    /// Declares and uses a variable for each that the shader has in this class. Gives them.
    pub fn mirror(&mut self, class: StorageClass) -> Result<Vec<Id>> {
        let Shader { module, usage, entry, .. } = self.shader;
        let own = match class {
            StorageClass::Input => StorageClass::Output,
            StorageClass::Output => StorageClass::Input,
            same => same,
        };
        let mut mirrored = Vec::new();
        for variable in usage.variables_in(class).filter(|it| self.shader.passes(it)) {
            let is_arrayed = own != class && module.is_arrayed(&variable, entry.model);
            let holds = variable
                .holds
                .and_then(|it| if is_arrayed { Some(module.array_levels(it).next()?.0) } else { Some(it) });
            let shape = holds.and_then(|it| self.copy_type(it, own, 0));
            let shape = shape
                .ok_or(format!("no other stage can be made for the type of {}", module.label(variable.id)))?;
            let is_per_patch = module.is_part_decorated(&variable, Some(0), Decoration::Patch);
            let id = self.add_variable(own, &shape, self.per_vertex.filter(|_| !is_per_patch));
            self.copy_decorations(variable.id, id, None);
            mirrored.push(id);
            if self.model == ExecutionModel::Fragment {
                // Integer inputs must be Flat, and the two stages need not agree on that.
                self.code.decorate(id, None, Decoration::Flat, None);
            }
        }
        Ok(mirrored)
    }

    fn add_variable(&mut self, class: StorageClass, shape: &Shape, per_vertex: Option<(u32, Id)>) -> Id {
        let holds = per_vertex.map_or(shape.id, |it| self.code.array_type(shape.id, it.0));
        let variable = self.code.add_variable(&self.entry, class, holds);
        for (path, number) in &shape.scalars {
            let path = Vec::from_iter(
                per_vertex.map(|it| it.1).into_iter().chain(path.iter().map(|it| self.code.uint(*it))),
            );
            if class == StorageClass::Output || self.model == ExecutionModel::TaskEXT {
                self.write(variable, class, &path, *number);
            } else {
                self.read(variable, class, &path, *number);
            }
        }
        variable
    }

    fn pointer(&mut self, variable: Id, class: StorageClass, path: &[Id], number: Number) -> Id {
        let scalar = self.code.number_type(number, 1);
        let pointer = self.code.declare(Op::TypePointer, &[class.0, scalar]);
        if path.is_empty() {
            variable
        } else {
            self.compute(Op::AccessChain, pointer, &[&[variable], path].concat())
        }
    }

    fn read(&mut self, variable: Id, class: StorageClass, path: &[Id], number: Number) -> Id {
        let (pointer, scalar, uint) = (
            self.pointer(variable, class, path, number),
            self.code.number_type(number, 1),
            self.code.number_type(Number::UINT, 1),
        );
        let value = self.compute(Op::Load, scalar, &[pointer]);
        let word = Number { width: 32, ..number };
        let value = self.convert(value, number, word);
        let value = self.convert(value, word, Number::UINT);
        self.sum = self.compute(Op::IAdd, uint, &[self.sum, value]);
        value
    }

    fn write(&mut self, variable: Id, class: StorageClass, path: &[Id], number: Number) {
        // Each gets another value, since a driver may merge outputs that are equal.
        let (uint, factor) = (self.code.number_type(Number::UINT, 1), self.code.uint(3));
        self.sum = self.compute(Op::IMul, uint, &[self.sum, factor]);
        let word = Number { width: 32, ..number };
        let value = self.convert(self.sum, Number::UINT, word);
        let (value, pointer) =
            (self.convert(value, word, number), self.pointer(variable, class, path, number));
        self.code.insert(self.end, Op::Store, &[pointer, value]);
    }

    /// Between two that differ in width or in kind, not in both.
    fn convert(&mut self, value: Id, from: Number, to: Number) -> Id {
        let op = match to.kind {
            _ if from == to => return value,
            _ if from.width == to.width => Op::Bitcast,
            NumberKind::Float => Op::FConvert,
            NumberKind::Signed => Op::SConvert,
            NumberKind::Unsigned => Op::UConvert,
        };
        let of_type = self.code.number_type(to, 1);
        self.compute(op, of_type, &[value])
    }

    fn copy_type(&mut self, id: Id, class: StorageClass, depth: usize) -> Option<Shape> {
        if let Some(known) = self.types.get(&id) {
            return Some(known.clone());
        }
        let Shader { module, constants, .. } = self.shader;
        let mut inner = |id| (depth < DEEPEST).then(|| self.copy_type(id, class, depth + 1)).flatten();
        let shape = match module.as_type(id) {
            Type::Bool => Shape { id: self.code.declare(Op::TypeBool, &[]), scalars: Vec::new() },
            Type::Number(number) => {
                self.require_width(number, class);
                Shape { id: self.code.number_type(number, 1), scalars: vec![(Vec::new(), number)] }
            }
            Type::Vector { component: part, count } | Type::Matrix { column: part, columns: count } => {
                let part = inner(part)?;
                Shape::of_parts(
                    self.code.declare(module.definition(id)?.op, &[part.id, count]),
                    (0..count).map(|_| &part),
                )
            }
            Type::Array { element, length } => {
                let (part, count) = (inner(element)?, u32::try_from(constants.unsigned(length?)?).ok()?);
                Shape::of_parts(self.code.array_type(part.id, count), (0..count).map(|_| &part))
            }
            Type::Struct { members } => {
                let parts: Vec<_> = members.iter().map(|it| inner(*it)).collect::<Option<_>>()?;
                let copy =
                    self.code.declare_new(Op::TypeStruct, &Vec::from_iter(parts.iter().map(|it| it.id)));
                (0..members.len() as u32)
                    .map(Some)
                    .chain([None])
                    .for_each(|member| self.copy_decorations(id, copy, member));
                Shape::of_parts(copy, parts.iter())
            }
            Type::Pointer { .. } | Type::Other => return None,
        };
        Some(self.types.entry(id).or_insert(shape).clone())
    }

    fn require_width(&mut self, number: Number, class: StorageClass) {
        let is_payload = class == StorageClass::TaskPayloadWorkgroupEXT;
        match (number.width, number.is_float()) {
            (16, _) if !is_payload => self.code.require(Capability::StorageInputOutput16),
            (8, _) => self.code.require(Capability::Int8),
            (16, false) => self.code.require(Capability::Int16),
            (16, true) => self.code.require(Capability::Float16),
            (64, false) => self.code.require(Capability::Int64),
            (64, true) => self.code.require(Capability::Float64),
            _ => {}
        }
    }

    fn copy_decorations(&mut self, from: Id, to: Id, member: Option<u32>) {
        let module = self.shader.module;
        for decoration in WITH_VALUE {
            if let Some(value) = member.map_or(module.decoration(from, decoration), |it| {
                module.member_decoration(from, it, decoration)
            }) {
                self.code.decorate(to, member, decoration, Some(value));
            }
        }
        for decoration in WITHOUT_VALUE {
            if member.map_or(module.is_decorated(from, decoration), |it| {
                module.is_member_decorated(from, it, decoration)
            }) {
                self.code.decorate(to, member, decoration, None);
            }
        }
    }
}

impl Shape {
    fn of_parts<'s>(id: Id, parts: impl Iterator<Item = &'s Self>) -> Self {
        let parts = (0..).zip(parts.take(MOST_SCALARS));
        let scalars = parts.flat_map(|(index, part)| {
            part.scalars.iter().map(move |(path, number)| ([&[index], &path[..]].concat(), *number))
        });
        Self { id, scalars: scalars.take(MOST_SCALARS).collect() }
    }
}

impl Shader<'_> {
    /// Whether the next or the previous stage has the variable too.
    fn passes(&self, variable: &Variable) -> bool {
        let value = |decoration| self.module.part_decoration(variable, Some(0), decoration);
        let is_user_defined = value(Decoration::Location).is_some() && value(Decoration::BuiltIn).is_none();
        variable.class == StorageClass::TaskPayloadWorkgroupEXT
            || is_user_defined && value(Decoration::Stream).unwrap_or(0) == 0
    }
}
