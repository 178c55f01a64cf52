//! Type declarations and variables.

use super::{Constants, Id, Instruction, Module, Op, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl<'a> Module<'a> {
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
        let declaration = self.definition(id)?;
        let holds = match (declaration.op, self.as_type(declaration.result_type()?)) {
            (Op::Variable, Type::Pointer { pointee, .. }) => pointee,
            (Op::UntypedVariableKHR, _) => declaration.word(3),
            _ => return None,
        };
        Some(Variable { id, declaration, class: StorageClass(declaration.word(2)?), holds })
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
