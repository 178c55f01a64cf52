//! Type declarations and variables.

use crate::{Constants, Decoration, Dim, Id, ImageFormat, Instruction, Module, Op, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumberKind {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub kind: NumberKind,
    pub width: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Type<'a> {
    Bool,
    Number(Number),
    Vector {
        component: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        columns: u32,
    },
    /// `length` is the id of a constant. A runtime array has none.
    Array {
        element: Id,
        length: Option<Id>,
    },
    Struct {
        members: &'a [Id],
    },
    Pointer {
        class: StorageClass,
        pointee: Option<Id>,
    },
    /// Any other type, or no type at all.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    pub id: Id,
    pub declaration: Instruction<'a>,
    pub class: StorageClass,
    /// The type of what it holds. An untyped variable may have none.
    pub holds: Option<Id>,
}

#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub texel: Id,
    pub dim: Dim,
    pub is_sampled: bool,
    pub format: ImageFormat,
}

impl Variable<'_> {
    pub fn initializer(&self) -> Option<Id> {
        // An untyped variable has its data type before that.
        self.declaration.word(if self.declaration.op == Op::UntypedVariableKHR { 4 } else { 3 })
    }
}

impl Image {
    pub fn is_input_attachment(self) -> bool {
        self.dim == Dim::SubpassData
    }

    /// A storage image or a storage texel buffer.
    pub fn is_storage(self) -> bool {
        !self.is_sampled && ![Dim::SubpassData, Dim::TileImageDataEXT].contains(&self.dim)
    }
}

impl Number {
    pub const UINT: Self = Self { kind: NumberKind::Unsigned, width: 32 };
    pub const FLOAT: Self = Self { kind: NumberKind::Float, width: 32 };

    pub fn is_float(self) -> bool {
        self.kind == NumberKind::Float
    }
}

impl<'a> Module<'a> {
    #[inline]
    pub fn as_type(&self, id: Id) -> Type<'a> {
        let Some(declaration) = self.definition(id) else { return Type::Other };
        let number = |kind, width| Type::Number(Number { kind, width });
        match (declaration.op, declaration.words_from(1)) {
            (Op::TypeBool, _) => Type::Bool,
            (Op::TypeInt, &[width, 0]) => number(NumberKind::Unsigned, width),
            (Op::TypeInt, &[width, _]) => number(NumberKind::Signed, width),
            (Op::TypeFloat, &[width, ..]) => number(NumberKind::Float, width),
            (Op::TypeVector, &[component, count]) => Type::Vector { component, count },
            (Op::TypeMatrix, &[column, columns]) => Type::Matrix { column, columns },
            (Op::TypeArray | Op::TypeVectorIdEXT, &[element, length]) => {
                Type::Array { element, length: Some(length) }
            }
            (Op::TypeRuntimeArray, &[element]) => Type::Array { element, length: None },
            (Op::TypeStruct, members) => Type::Struct { members },
            (Op::TypePointer | Op::TypeUntypedPointerKHR, [class, pointee @ ..]) => {
                Type::Pointer { class: StorageClass(*class), pointee: pointee.first().copied() }
            }
            _ => Type::Other,
        }
    }

    pub fn as_variable(&self, id: Id) -> Option<Variable<'a>> {
        let declaration =
            self.definition(id).filter(|it| matches!(it.op, Op::Variable | Op::UntypedVariableKHR))?;
        let holds = match (declaration.op, self.as_type(declaration.result_type()?)) {
            (Op::Variable, Type::Pointer { pointee, .. }) => pointee,
            (Op::UntypedVariableKHR, _) => declaration.word(3),
            _ => return None,
        };
        Some(Variable { id, declaration, class: StorageClass(declaration.word(2)?), holds })
    }

    /// The type of the value with this id.
    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.definition(value)?.result_type()
    }

    /// What is inside any arrays.
    pub fn element_of(&self, id: Id) -> Id {
        self.array_levels(id).last().map_or(id, |level| level.0)
    }

    /// From the outside in: each array's element, and the id of its length.
    pub fn array_levels(&self, id: Id) -> impl Iterator<Item = (Id, Option<Id>)> {
        /// Ends the walk through a type that holds itself.
        const MOST_LEVELS: usize = 64;
        let level = |id| {
            if let Type::Array { element, length } = self.as_type(id) {
                Some((element, length))
            } else {
                None
            }
        };
        std::iter::successors(level(id), move |outer| level(outer.0)).take(MOST_LEVELS)
    }

    /// A scalar's or a vector's number, and how many of it.
    pub fn as_numbers(&self, id: Id) -> Option<(Number, u32)> {
        let (scalar, count) = if let Type::Vector { component, count } = self.as_type(id) {
            (component, count)
        } else {
            (id, 1)
        };
        if let Type::Number(number) = self.as_type(scalar) { Some((number, count)) } else { None }
    }

    pub fn as_image(&self, id: Id) -> Option<Image> {
        let &[_, texel, dim, _, _, _, sampled, format, ..] =
            self.definition(id).filter(|it| it.op == Op::TypeImage)?.words
        else {
            return None;
        };
        Some(Image { texel, dim: Dim(dim), is_sampled: sampled == 1, format: ImageFormat(format) })
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable<'a>> {
        self.all(Op::Variable)
            .chain(self.all(Op::UntypedVariableKHR))
            .filter_map(|it| self.as_variable(it.result()?))
    }

    /// The type of a variable, or of each element where it is an array of descriptors.
    pub fn resource_type(&self, variable: &Variable) -> Option<Id> {
        Some(self.element_of(variable.holds?))
    }

    /// Its set and its binding.
    pub fn binding(&self, variable: &Variable) -> Option<(u32, u32)> {
        self.decoration(variable.id, Decoration::DescriptorSet)
            .zip(self.decoration(variable.id, Decoration::Binding))
    }

    pub fn image_in(&self, variable: &Variable) -> Option<Image> {
        self.as_image(self.resource_type(variable)?)
    }

    pub fn is_storage_buffer(&self, variable: &Variable) -> bool {
        let is_old_style =
            || self.resource_type(variable).is_some_and(|it| self.is_decorated(it, Decoration::BufferBlock));
        variable.class == StorageClass::StorageBuffer
            || variable.class == StorageClass::Uniform && is_old_style()
    }

    pub fn unsized_uniform_buffers(&self) -> impl Iterator<Item = Variable<'a>> {
        let uniform =
            self.variables().filter(|it| it.class == StorageClass::Uniform && !self.is_storage_buffer(it));
        uniform.filter(|variable| self.ends_without_length(variable))
    }

    /// Whether the block's last member is a runtime array.
    pub fn ends_without_length(&self, block: &Variable) -> bool {
        let last = self.parts(block).pop().filter(|part| part.0.is_some());
        matches!(last.map(|part| self.as_type(part.1)), Some(Type::Array { length: None, .. }))
    }

    /// A type much as GLSL would write it: `uint[4224]`, `float3[64][2]`.
    pub fn describe_type(&self, mut id: Id, constants: &Constants) -> String {
        const SHOWN_DIMENSIONS: usize = 8;
        let mut dimensions = String::new();
        for _ in 0..SHOWN_DIMENSIONS {
            let Type::Array { element, length } = self.as_type(id) else { break };
            let length = length.and_then(|length| constants.integer(length));
            dimensions += &format!("[{}]", length.map(|it| it.to_string()).unwrap_or_default());
            id = element;
        }
        let mut shape = String::new();
        if let Type::Matrix { column, columns } = self.as_type(id) {
            (shape, id) = (format!("{columns}x"), column);
        }
        if let Type::Vector { component, count } = self.as_type(id) {
            (shape, id) = (format!("{shape}{count}"), component);
        }
        let base = match self.as_type(id) {
            Type::Bool => "bool".into(),
            Type::Number(number) if number.width == 32 || shape.is_empty() => number.to_string(),
            Type::Number(number) => format!("{number}_"),
            Type::Struct { .. } => format!("struct {}", self.label(id)),
            _ => self.label(id),
        };
        format!("{base}{shape}{dimensions}")
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self.kind {
            NumberKind::Unsigned => "uint",
            NumberKind::Signed => "int",
            NumberKind::Float => "float",
        })?;
        if self.width == 32 { Ok(()) } else { write!(f, "{}", self.width) }
    }
}
