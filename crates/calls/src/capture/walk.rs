//! Follows a create info's pointers, and packs it on the way. This runs on the game's thread, so it builds no tree.

use std::ffi::CStr;

use super::ignored::{self, Place};
use super::view::{View, read};
use super::{Scope, raw};
use crate::model::definition::Run;
use crate::model::packed::{ABSENT, END_OF_CHAIN, PRESENT, is_bare};
use crate::model::structures::{VkShaderCreateInfoEXT, VkSpecializationInfo};
use crate::model::{Element, Packed, Shape};
use crate::{BorrowedCode, Code, Flaw, MAX_CODE_SIZE, MapEntry};

/// Enough for most graphics pipelines.
const USUAL_SIZE: usize = 768;

pub fn pack(info: View, scope: &Scope, code: &mut Vec<BorrowedCode>) -> Packed {
    let mut walk = Walk { packed: Packed(Vec::with_capacity(USUAL_SIZE)), scope, code };
    walk.packed.number(info.definition.structure_type.unwrap_or_default() as u64);
    walk.structure(info);
    walk.packed
}

struct Walk<'w, 'a> {
    packed: Packed,
    scope: &'w Scope<'w>,
    code: &'w mut Vec<BorrowedCode<'a>>,
}

impl<'a> Walk<'_, 'a> {
    fn structure(&mut self, view: View) {
        if view.definition.structure_type.is_some() {
            let is_ignored = ignored::conditions(view.definition)[view.definition.members.len()];
            let is_ignored =
                is_ignored.is_some_and(|it| it(&Place { scope: self.scope, owner: view, head: None }));
            for (kind, known) in (!is_ignored).then(|| view.chain()).into_iter().flatten() {
                let start = self.packed.start_entry(kind);
                known.inspect(|known| self.members(*known, Some(view)));
                self.packed.end_entry(start);
            }
            self.packed.number(END_OF_CHAIN);
        }
        self.members(view, None);
    }

    /// `head` is the structure in whose chain it stands.
    fn members(&mut self, owner: View, head: Option<View>) {
        let (definition, place) = (owner.definition, Place { scope: self.scope, owner, head });
        let (layout, conditions) = (definition.layout(), ignored::conditions(definition));
        for run in &layout.runs {
            match *run {
                Run::Words { offset, count } => {
                    for offset in (offset..).step_by(size_of::<u32>()).take(count) {
                        // SAFETY: the member is such a number.
                        self.packed.number(unsafe { read(Element::U32, owner.address(offset)) });
                    }
                }
                Run::Other(at) => {
                    let (shape, address) = (definition.members[at].shape, owner.address(layout.offsets[at]));
                    if conditions[at].is_some_and(|is_ignored| is_ignored(&place)) {
                        self.ignored(owner, shape);
                    } else if let (Shape::Inline(element), true) = (shape, is_bare(definition, shape)) {
                        // SAFETY: the member is such a number.
                        self.packed.number(unsafe { read(element, address) });
                    } else {
                        // SAFETY: the member lies there, and the driver does not ignore it.
                        unsafe { self.member(owner, shape, address) };
                    }
                }
            }
        }
    }

    fn ignored(&mut self, owner: View, shape: Shape) {
        match shape {
            // A shader's binary is not read, but its address has a rule.
            Shape::Code(_)
                if *owner.definition == VkShaderCreateInfoEXT
                    && !owner.number("pCode").is_multiple_of(16) =>
            {
                self.code(&[], Some(Flaw::Misaligned));
            }
            // Empty, as it would be if it were read.
            Shape::List(_, length) if length.get(|at| owner.number_at(at)) == 0 => {
                self.packed.number(PRESENT)
            }
            Shape::Bytes(size) if owner.number_at(size) == 0 => self.packed.text(&[]),
            _ => self.packed.number(ABSENT),
        }
    }

    /// # Safety
    /// `address` has a member of `owner` with this shape, which the driver does not ignore.
    unsafe fn member(&mut self, owner: View, shape: Shape, address: *const u8) {
        // SAFETY: the caller's promise, and valid usage: a pointer is null, or has as much as its count says.
        unsafe {
            let pointer = || address.cast::<*const u8>().read_unaligned();
            match shape {
                Shape::Inline(element) => self.elements(element, address, 1),
                Shape::Array(element, length) => self.elements(element, address, length as u64),
                Shape::Union(union, selector) => {
                    self.packed.number(PRESENT);
                    for member in union.members {
                        match member.selection == owner.number_at(selector) {
                            true => self.member(owner, member.shape, address),
                            false => self.packed.number(ABSENT),
                        }
                    }
                }
                Shape::Pointer(element) => self.elements(element, pointer(), 1),
                Shape::List(element, length) => {
                    self.elements(element, pointer(), length.get(|at| owner.number_at(at)))
                }
                Shape::Code(size) => self.program_code(pointer(), owner.number_at(size)),
                Shape::Bytes(size) if owner.number_at(size) == 0 => self.packed.text(&[]),
                Shape::Bytes(size) if !pointer().is_null() => {
                    self.packed.text(raw::items(pointer(), used_size(owner, owner.number_at(size))));
                }
                Shape::Text if !pointer().is_null() => {
                    self.packed.text(CStr::from_ptr(pointer().cast()).to_bytes())
                }
                Shape::Bytes(_) | Shape::Text | Shape::Opaque => self.packed.number(ABSENT),
            }
        }
    }

    /// # Safety
    /// `start` is null or has `count` elements, unless `count` is 0: it may then be anything.
    unsafe fn elements(&mut self, element: Element, start: *const u8, count: u64) {
        if start.is_null() && count > 0 {
            return self.packed.number(ABSENT);
        }
        self.packed.number(PRESENT);
        let size = element.size();
        for address in (0..count as usize).map(|at| start.wrapping_add(at * size)) {
            // SAFETY: the caller's promise.
            unsafe {
                match element {
                    Element::Struct(definition) => self.structure(View::new(definition, address)),
                    number => self.packed.number(read(number, address)),
                }
            }
        }
    }

    /// # Safety
    /// `pointer` is null or has `size` bytes, for the length of the call.
    unsafe fn program_code(&mut self, pointer: *const u8, size: u64) {
        let (flaw, readable) = match size {
            0 => (None, 0),
            _ if pointer.is_null() => (Some(Flaw::Null), 0),
            size if size > MAX_CODE_SIZE => (Some(Flaw::TooLarge { size }), 0),
            size => ((!pointer.cast::<u32>().is_aligned()).then_some(Flaw::Misaligned), size as u32),
        };
        // SAFETY: the caller's promise.
        self.code(unsafe { raw::items(pointer, readable) }, flaw);
    }

    fn code(&mut self, bytes: &'a [u8], flaw: Option<Flaw>) {
        let code = BorrowedCode::new(bytes);
        self.code.push(code);
        self.packed.code(Code { hash: code.hash, flaw });
    }
}

/// Drivers read specialization data only where an entry points, so a `dataSize` that is too large goes unnoticed.
fn used_size(owner: View, size: u64) -> u32 {
    if *owner.definition != VkSpecializationInfo {
        return size as u32;
    }
    // SAFETY: the entries of a specialization that is read are never ignored.
    let entries = unsafe { owner.parts("pMapEntries") };
    let ends = entries.filter_map(|it| MapEntry::range(it.number("offset") as u32, it.number("size"), size));
    ends.map(|it| it.end as u32).max().unwrap_or(0)
}
