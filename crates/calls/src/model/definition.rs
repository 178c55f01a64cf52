//! What the registry says of a structure, and where C puts its members.

use std::fmt;

use once_cell::race::OnceBox;

use super::structures::{ALL, TYPED};
use crate::ObjectKind;
use crate::device::structure::HEADER_SIZE;

pub struct Definition {
    pub name: &'static str,
    /// The structure's place in `structures::ALL`, which changes with the registry.
    pub index: usize,
    /// `None` for one without `sType` and `pNext`.
    pub structure_type: Option<i32>,
    pub is_union: bool,
    /// `sType` and `pNext` are not among the members.
    pub members: &'static [Member],
    /// What its chain may hold.
    pub extensions: &'static [&'static Definition],
}

#[derive(Clone, Copy)]
pub struct Member {
    pub name: &'static str,
    pub shape: Shape,
    /// The registry does not promise that this pointer is valid.
    pub is_conditional: bool,
    /// A union holds this member when its selector has this value.
    pub selection: u64,
}

/// A `usize` is the place of an earlier member of the same structure.
#[derive(Clone, Copy)]
pub enum Shape {
    Inline(Element),
    Array(Element, usize),
    /// The earlier member selects which member of the union holds.
    Union(&'static Definition, usize),
    Pointer(Element),
    List(Element, Length),
    Text,
    /// The earlier member gives the size in bytes.
    Bytes(usize),
    Code(usize),
    /// A pointer to an output, or to data of a size that the structure does not state. It is never followed.
    Opaque,
}

#[derive(Clone, Copy)]
pub enum Length {
    Count(usize),
    /// The earlier member counts bits, and the list has as many words as hold them.
    WordsFor(usize),
}

#[derive(Clone, Copy)]
pub enum Element {
    U8,
    U16,
    U32,
    I32,
    U64,
    Size,
    Float,
    Handle(ObjectKind),
    Struct(&'static Definition),
}

pub const fn member(name: &'static str, shape: Shape) -> Member {
    Member { name, shape, is_conditional: false, selection: 0 }
}

impl Member {
    pub const fn conditional(self) -> Self {
        Self { is_conditional: true, ..self }
    }

    pub const fn selected_by(self, selection: u64) -> Self {
        Self { selection, ..self }
    }
}

impl Shape {
    /// `None` for a member that holds no handles.
    pub fn handle_kind(self) -> Option<ObjectKind> {
        let (Self::Inline(element)
        | Self::Array(element, _)
        | Self::Pointer(element)
        | Self::List(element, _)) = self
        else {
            return None;
        };
        if let Element::Handle(kind) = element { Some(kind) } else { None }
    }
}

impl Length {
    /// `number` gives the value of the member at a place.
    pub fn get(self, number: impl FnOnce(usize) -> u64) -> u64 {
        match self {
            Self::Count(place) => number(place),
            Self::WordsFor(place) => number(place).div_ceil(32),
        }
    }
}

/// How C lays a structure out on this target.
pub struct MemoryLayout {
    pub size: usize,
    align: usize,
    /// The offset of each member.
    pub offsets: Vec<usize>,
}

impl Definition {
    pub fn of_type(structure_type: i32) -> Option<&'static Self> {
        TYPED.binary_search_by_key(&Some(structure_type), |it| it.structure_type).ok().map(|at| TYPED[at])
    }

    /// # Panics
    /// If it has no such member.
    #[inline]
    pub fn place_of(&self, member: &str) -> usize {
        let place = self.members.iter().position(|it| it.name == member);
        place.unwrap_or_else(|| panic!("{} has no member {member}", self.name))
    }

    #[inline]
    pub fn has(&self, member: &str) -> bool {
        self.members.iter().any(|it| it.name == member)
    }

    /// It only takes answers from the driver, or holds data that means nothing to another process.
    pub fn is_opaque(&self) -> bool {
        self.members.iter().any(|it| matches!(it.shape, Shape::Opaque))
    }

    pub fn layout(&self) -> &'static MemoryLayout {
        static LAYOUTS: OnceBox<Vec<MemoryLayout>> = OnceBox::new();
        &LAYOUTS.get_or_init(|| Box::new(ALL.iter().map(|it| it.lay_out()).collect()))[self.index]
    }

    fn lay_out(&self) -> MemoryLayout {
        let (mut size, mut align) =
            self.structure_type.map_or((0, 1), |_| (HEADER_SIZE, align_of::<usize>()));
        let offsets = self.members.iter().map(|member| {
            let (own_size, own_align) = match member.shape {
                Shape::Inline(element) => element.measure(),
                Shape::Array(element, length) => (element.measure().0 * length, element.measure().1),
                Shape::Union(union, _) => Element::Struct(union).measure(),
                _ => Element::Size.measure(),
            };
            let offset = if self.is_union { 0 } else { size.next_multiple_of(own_align) };
            (size, align) = (size.max(offset + own_size), align.max(own_align));
            offset
        });
        let offsets = offsets.collect();
        MemoryLayout { size: size.next_multiple_of(align), align, offsets }
    }
}

impl Element {
    pub fn size(self) -> usize {
        if let Self::Struct(definition) = self { definition.layout().size } else { self.measure().0 }
    }

    /// Size and alignment.
    fn measure(self) -> (usize, usize) {
        match self {
            Self::U8 => (1, 1),
            Self::U16 => (2, 2),
            Self::U32 | Self::I32 | Self::Float => (4, 4),
            Self::U64 | Self::Handle(_) => (8, align_of::<u64>()),
            Self::Size => (size_of::<usize>(), align_of::<usize>()),
            Self::Struct(definition) => {
                let MemoryLayout { size, align, .. } = definition.lay_out();
                (size, align)
            }
        }
    }
}

impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
