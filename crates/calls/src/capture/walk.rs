//! Follows a create info's pointers, and packs it on the way. This runs on the game's thread, so it builds no tree.

use std::ffi::CStr;

use super::ignored::{IsIgnored, Place};
use super::plan::{Plan, Reads, Step};
use super::view::{View, read};
use super::{Scope, raw};
use crate::model::packed::{ABSENT, END_OF_CHAIN, PRESENT};
use crate::model::structures::{VkShaderCreateInfoEXT, VkSpecializationInfo};
use crate::model::{Element, Packed, Shape};
use crate::{BorrowedCode, Code, Flaw, MAX_CODE_SIZE, MapEntry, WholeInfo};

/// Enough for most graphics pipelines.
const USUAL_SIZE: usize = 768;

pub fn read_whole(info: View, scope: &Scope, code: &mut Vec<BorrowedCode>) -> WholeInfo {
    let mut packed = Packed(Vec::with_capacity(USUAL_SIZE));
    packed.number(info.definition.structure_type.unwrap_or_default() as u64);
    let whole = WholeInfo { packed, handles: Vec::new(), code: Vec::new() };
    let mut walk = Walk { whole, plans: Plan::all(), scope, code };
    walk.structure(info);
    walk.whole
}

struct Walk<'w, 'a> {
    whole: WholeInfo,
    plans: &'static [Plan],
    scope: &'w Scope<'w>,
    code: &'w mut Vec<BorrowedCode<'a>>,
}

impl<'a> Walk<'_, 'a> {
    fn structure(&mut self, view: View) {
        if view.definition.structure_type.is_some() {
            if !self.holds(self.plans[view.definition.index].is_chain_ignored, view, None) {
                for (kind, known) in view.chain() {
                    let start = self.whole.packed.start_entry(kind);
                    known.inspect(|known| self.members(*known, Some(view)));
                    self.whole.packed.end_entry(start);
                }
            }
            self.whole.packed.number(END_OF_CHAIN);
        }
        self.members(view, None);
    }

    fn holds(&self, condition: Option<IsIgnored>, owner: View, head: Option<View>) -> bool {
        condition.is_some_and(|it| it(&Place { scope: self.scope, owner, head }))
    }

    /// `head` is the structure in whose chain it stands.
    fn members(&mut self, owner: View, head: Option<View>) {
        for &Step { offset, is_ignored, reads, .. } in &self.plans[owner.definition.index].steps {
            let address = owner.address(offset);
            // SAFETY: such members lie there, and each is read only where the driver does not ignore it.
            unsafe {
                match (reads, self.holds(is_ignored, owner, head)) {
                    (Reads::Words(count), _) => self.words(address, count),
                    (Reads::Bare(element), false) => self.number(element, read(element, address)),
                    (Reads::Bare(element), true) => self.number(element, 0),
                    (Reads::Other(shape), false) => self.member(owner, shape, address),
                    (Reads::Other(shape), true) => self.ignored(owner, shape),
                }
            }
        }
    }

    /// # Safety
    /// `start` has `count` numbers of 32 bits.
    unsafe fn words(&mut self, start: *const u8, count: usize) {
        for at in 0..count {
            // SAFETY: the caller's promise.
            self.whole.packed.number(unsafe { read(Element::U32, start.add(at * size_of::<u32>())) });
        }
    }

    fn number(&mut self, element: Element, number: u64) {
        let WholeInfo { packed, handles, .. } = &mut self.whole;
        let Element::Handle(kind) = element else { return packed.number(number) };
        handles.extend((number != 0).then_some((kind, packed.bytes().len())));
        packed.handle(number);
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
                self.whole.packed.number(PRESENT)
            }
            Shape::Bytes(size) if owner.number_at(size) == 0 => self.whole.packed.text(&[]),
            _ => self.whole.packed.number(ABSENT),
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
                    self.whole.packed.number(PRESENT);
                    for member in union.members {
                        match member.selection == owner.number_at(selector) {
                            true => self.member(owner, member.shape, address),
                            false => self.whole.packed.number(ABSENT),
                        }
                    }
                }
                Shape::Pointer(element) => self.elements(element, pointer(), 1),
                Shape::List(element, length) => {
                    self.elements(element, pointer(), length.get(|at| owner.number_at(at)))
                }
                Shape::Code(size) => self.program_code(pointer(), owner.number_at(size)),
                Shape::Bytes(size) if owner.number_at(size) == 0 => self.whole.packed.text(&[]),
                Shape::Bytes(size) if !pointer().is_null() => {
                    self.whole.packed.text(raw::items(pointer(), used_size(owner, owner.number_at(size))));
                }
                Shape::Text if !pointer().is_null() => {
                    self.whole.packed.text(CStr::from_ptr(pointer().cast()).to_bytes())
                }
                Shape::Bytes(_) | Shape::Text | Shape::Opaque => self.whole.packed.number(ABSENT),
            }
        }
    }

    /// # Safety
    /// `start` is null or has `count` elements, unless `count` is 0: it may then be anything.
    unsafe fn elements(&mut self, element: Element, start: *const u8, count: u64) {
        if start.is_null() && count > 0 {
            return self.whole.packed.number(ABSENT);
        }
        self.whole.packed.number(PRESENT);
        let addresses = |size: usize| (0..count as usize).map(move |at| start.wrapping_add(at * size));
        // SAFETY: the caller's promise.
        unsafe {
            match element {
                Element::Struct(definition) => addresses(self.plans[definition.index].size)
                    .for_each(|address| self.structure(View::new(definition, address))),
                _ => {
                    addresses(element.size()).for_each(|address| self.number(element, read(element, address)))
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
        let borrowed = BorrowedCode::new(bytes);
        let code = Code { hash: borrowed.hash, flaw };
        self.code.push(borrowed);
        self.whole.code.push(code);
        self.whole.packed.code(code);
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
