//! How many scalars a type has, and where each part starts among them.

use foldhash::HashMap;

use crate::flow::Program;
use spirv::{Id, Op, Type};

/// A value with more has one node for all of them.
pub const MOST_SCALARS: u64 = 64;

#[derive(Clone, Copy)]
struct Shape {
    /// `u64::MAX` where it is not known.
    scalars: u64,
    /// Of a scalar's or a vector's number.
    width: u8,
}

/// An image, a pointer and the like count as one scalar.
const OPAQUE: Shape = Shape { scalars: 1, width: 0 };

pub struct Shapes<'a> {
    program: Program<'a>,
    types: HashMap<Id, Shape>,
    /// For each structure, where each member starts.
    starts: HashMap<Id, Vec<u64>>,
}

/// A member, an element, a column or a component.
pub struct Inner {
    pub type_id: Id,
    /// Among the scalars of the whole. `None` for an index that is not known or not inside.
    pub start: Option<u64>,
    /// How many of its kind there are, where that is fixed and they are indexed by a value.
    pub length: Option<u64>,
}

impl<'a> Shapes<'a> {
    pub fn new(program: Program<'a>) -> Self {
        let mut this = Self { program, types: HashMap::default(), starts: HashMap::default() };
        let declarations = program.module.instructions.iter().take_while(|it| it.op != Op::Function);
        // Types stand before their uses.
        for id in declarations
            .filter(|it| (Op::TypeVoid..=Op::TypeStruct).contains(&it.op) || it.op == Op::TypeVectorIdEXT)
            .filter_map(|it| it.word(0))
        {
            let shape = match program.module.as_type(id) {
                Type::Bool => Shape { scalars: 1, width: 1 },
                Type::Number(number) => Shape { scalars: 1, width: number.width.min(64) as u8 },
                Type::Struct { members } => {
                    let (mut starts, mut end) = (Vec::new(), 0u64);
                    for member in members {
                        starts.push(end);
                        end = end.saturating_add(this.scalars(*member));
                    }
                    this.starts.insert(id, starts);
                    Shape { scalars: end, width: 0 }
                }
                _ => this.inner(id, None).map_or(OPAQUE, |it| Shape {
                    scalars: this.scalars(it.type_id).saturating_mul(it.length.unwrap_or(u64::MAX)),
                    width: this.width(it.type_id),
                }),
            };
            this.types.insert(id, shape);
        }
        this
    }

    pub fn scalars(&self, id: Id) -> u64 {
        self.types.get(&id).unwrap_or(&OPAQUE).scalars
    }

    pub fn is_small(&self, id: Id) -> bool {
        self.scalars(id) <= MOST_SCALARS
    }

    /// The nodes that a value of this type has.
    pub fn nodes(&self, id: Id) -> usize {
        if self.is_small(id) { self.scalars(id) as usize } else { 1 }
    }

    pub fn width(&self, id: Id) -> u8 {
        self.types.get(&id).unwrap_or(&OPAQUE).width
    }

    /// `None` for a type without parts.
    pub fn inner(&self, id: Id, index: Option<u64>) -> Option<Inner> {
        let (type_id, length) = match self.program.module.as_type(id) {
            Type::Struct { members } => {
                let index = usize::try_from(index?).ok()?;
                let start = self.starts.get(&id)?.get(index).copied().filter(|it| *it < u64::MAX);
                return Some(Inner { type_id: *members.get(index)?, start, length: None });
            }
            Type::Vector { component, count } => (component, Some(count.into())),
            Type::Matrix { column, columns } => (column, Some(columns.into())),
            Type::Array { element, length } => {
                (element, length.and_then(|it| self.program.constants.unsigned(it)))
            }
            _ => return None,
        };
        let inside = index.filter(|index| length.is_none_or(|length| *index < length));
        Some(Inner { type_id, start: inside.and_then(|it| it.checked_mul(self.scalars(type_id))), length })
    }

    /// The index of the member or the element that has this scalar.
    pub fn part_at(&self, id: Id, scalar: u64) -> Option<u64> {
        match self.starts.get(&id) {
            Some(starts) => (starts.partition_point(|it| *it <= scalar) as u64).checked_sub(1),
            None => scalar.checked_div(self.scalars(self.inner(id, None)?.type_id)),
        }
    }

    /// For the literal indexes of an extraction or an insertion: where the part starts, and its type.
    pub fn locate(&self, id: Id, path: &[u32]) -> Option<(u64, Id)> {
        path.iter().try_fold((0u64, id), |(start, outer), index| {
            let inner = self.inner(outer, Some((*index).into()))?;
            Some((start.checked_add(inner.start?)?, inner.type_id))
        })
    }
}
