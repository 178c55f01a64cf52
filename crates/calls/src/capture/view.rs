//! A structure in the program's memory.

use std::ffi::c_void;

use super::raw;
use crate::model::{Definition, Element, Shape};

/// Stands for a structure that is valid, with its chain, for as long as the view is used.
#[derive(Clone, Copy)]
pub struct View {
    pub definition: &'static Definition,
    start: *const u8,
}

impl View {
    /// # Safety
    /// `start` is such a structure.
    pub unsafe fn new(definition: &'static Definition, start: *const u8) -> Self {
        Self { definition, start }
    }

    /// # Safety
    /// `start` is null, or has `count` such structures.
    pub unsafe fn row(
        definition: &'static Definition,
        start: *const u8,
        count: u64,
    ) -> impl Iterator<Item = Self> + Clone {
        let size = definition.layout().size;
        (0..if start.is_null() { 0 } else { count as usize })
            .map(move |at| Self { definition, start: start.wrapping_add(at * size) })
    }

    /// The address of the member at this offset.
    pub fn address(self, offset: usize) -> *const u8 {
        self.start.wrapping_add(offset)
    }

    /// A pointer member gives its address as the number.
    pub fn number_at(self, place: usize) -> u64 {
        let element = if let Shape::Inline(element) = self.definition.members[place].shape {
            element
        } else {
            Element::Size
        };
        // SAFETY: the member lies inside the structure.
        unsafe { read(element, self.address(self.definition.layout().offsets[place])) }
    }

    #[inline]
    pub fn number(self, member: &str) -> u64 {
        self.number_at(self.definition.place_of(member))
    }

    pub fn is_set(self, member: &str) -> bool {
        self.number(member) != 0
    }

    /// The structures of a list, or the one behind a pointer.
    ///
    /// # Safety
    /// The driver does not ignore the member.
    pub unsafe fn parts(self, member: &str) -> impl Iterator<Item = Self> + Clone + use<> {
        let (start, element, count) = self.target(member);
        let Element::Struct(definition) = element else { panic!("{member} holds no structures") };
        // SAFETY: valid usage, and the caller's promise.
        unsafe { Self::row(definition, start, count) }
    }

    /// # Safety
    /// The driver does not ignore the member, whose items are of type `T`.
    pub unsafe fn items<'a, T>(self, member: &str) -> &'a [T] {
        let (start, _, count) = self.target(member);
        // SAFETY: valid usage, and the caller's promise.
        unsafe { raw::items(start.cast(), count as u32) }
    }

    #[inline]
    fn target(self, member: &str) -> (*const u8, Element, u64) {
        let place = self.definition.place_of(member);
        let start = std::ptr::with_exposed_provenance(self.number_at(place) as usize);
        match self.definition.members[place].shape {
            Shape::List(element, length) => (start, element, length.get(|at| self.number_at(at))),
            Shape::Pointer(element) => (start, element, 1),
            _ => panic!("{member} is no pointer to items"),
        }
    }

    /// Each type in its chain, with a view where it is one that may stand there.
    pub fn chain(self) -> impl Iterator<Item = (i32, Option<Self>)> {
        let first = self.definition.structure_type.map_or(std::ptr::null(), |_| {
            // SAFETY: a structure with a type has `pNext` after it.
            unsafe { self.address(size_of::<usize>()).cast::<*const c_void>().read_unaligned() }
        });
        // SAFETY: the chain is valid, and each structure in it is what its type says.
        unsafe { raw::chain(first) }.map(move |(kind, start)| {
            let known = self.definition.extensions.iter().find(|it| it.structure_type == Some(kind.as_raw()));
            (kind.as_raw(), known.map(|definition| Self { definition, start: start.cast() }))
        })
    }

    pub fn chained(self, definition: &Definition) -> Option<Self> {
        self.chain().filter_map(|it| it.1).find(|it| it.definition == definition)
    }
}

/// # Safety
/// `address` has a number of this kind.
#[inline]
pub unsafe fn read(element: Element, address: *const u8) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match element {
            Element::U8 => address.read().into(),
            Element::U16 => address.cast::<u16>().read_unaligned().into(),
            Element::U32 | Element::I32 | Element::Float => address.cast::<u32>().read_unaligned().into(),
            Element::U64 | Element::Handle(_) => address.cast::<u64>().read_unaligned(),
            Element::Size => address.cast::<usize>().read_unaligned() as u64,
            Element::Struct(_) => 0,
        }
    }
}
