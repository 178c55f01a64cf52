//! Replaces the handles in packed bytes without unpacking them, so that it takes no tree of values.

use super::definition::Run;
use super::packed::{ABSENT, is_bare};
use super::{DEEPEST, Definition, Element, Packed, Shape};
use crate::{Code, Handle, ObjectKind};

impl Packed {
    /// `replace` gets each handle that is not null. Gives the code that is inside too, and `None` where `unpack` fails.
    pub fn with_handles(
        &self,
        replace: impl FnMut(ObjectKind, Handle) -> Handle,
    ) -> Option<(Self, Vec<Code>)> {
        let mut rewriter = Rewriter {
            input: &self.0,
            at: 0,
            copied: 0,
            output: Self(Vec::with_capacity(self.0.len() + 32)),
            numbers: Vec::with_capacity(64),
            code: Vec::new(),
            depth: 0,
            replace,
        };
        let definition = Definition::of_type(rewriter.number()? as i32)?;
        rewriter.structure(definition)?;
        rewriter.copy_up_to(rewriter.at);
        Some((rewriter.output, rewriter.code))
    }
}

struct Rewriter<'a, F> {
    /// It ends with the entry of a chain that is being read.
    input: &'a [u8],
    at: usize,
    /// How much of the input the output stands for.
    copied: usize,
    output: Packed,
    /// Of the members so far, in each structure that is being read. A list's length is one of them.
    numbers: Vec<u64>,
    code: Vec<Code>,
    depth: u32,
    replace: F,
}

impl<'a, F: FnMut(ObjectKind, Handle) -> Handle> Rewriter<'a, F> {
    fn take<T: serde::Deserialize<'a>>(&mut self) -> Option<T> {
        let (value, rest) = postcard::take_from_bytes(&self.input[self.at..]).ok()?;
        self.at = self.input.len() - rest.len();
        Some(value)
    }

    #[inline]
    fn number(&mut self) -> Option<u64> {
        // Most take one byte.
        let first @ ..0x80 = *self.input.get(self.at)? else { return self.take() };
        self.at += 1;
        Some(first.into())
    }

    fn copy_up_to(&mut self, end: usize) {
        self.output.0.extend_from_slice(&self.input[self.copied..end]);
        self.copied = self.at;
    }

    fn structure(&mut self, definition: &'static Definition) -> Option<()> {
        while definition.structure_type.is_some()
            && let Some(kind) = self.number()?.checked_sub(1)
        {
            self.chain_entry(kind as i32)?;
        }
        self.members(definition)
    }

    /// A handle's new length changes the entry's.
    fn chain_entry(&mut self, kind: i32) -> Option<()> {
        let length = u32::from_le_bytes(self.take()?) as usize;
        self.copy_up_to(self.at);
        let (whole, start) = (self.input, self.output.0.len());
        self.input = whole.get(..self.at.checked_add(length)?)?;
        if let Some(known) = Definition::of_type(kind).filter(|_| length > 0) {
            self.members(known)?;
        }
        self.at = std::mem::replace(&mut self.input, whole).len();
        self.copy_up_to(self.at);
        self.output.end_entry(start);
        Some(())
    }

    fn members(&mut self, definition: &'static Definition) -> Option<()> {
        self.depth = Some(self.depth + 1).filter(|it| *it < DEEPEST)?;
        let first = self.numbers.len();
        for run in &definition.layout().runs {
            let place = match *run {
                Run::Words { count, .. } => {
                    self.words(count)?;
                    continue;
                }
                Run::Other(place) => place,
            };
            let shape = definition.members[place].shape;
            let is_there = is_bare(definition, shape) || self.number()? != ABSENT;
            let number = if is_there { self.member(shape, first)? } else { 0 };
            self.numbers.push(number);
        }
        self.numbers.truncate(first);
        self.depth -= 1;
        Some(())
    }

    #[inline]
    fn words(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.number().map(|number| self.numbers.push(number)))
    }

    /// Gives 0 for one that is no number. `first` is where its structure's numbers start.
    #[inline]
    fn member(&mut self, shape: Shape, first: usize) -> Option<u64> {
        match shape {
            Shape::Inline(element) | Shape::Pointer(element) => return self.element(element),
            Shape::Array(element, length) => self.list(element, length as u64)?,
            Shape::List(element, length) => {
                self.list(element, length.get(|place| self.numbers[first + place]))?
            }
            Shape::Union(union, _) => self.structure(union)?,
            Shape::Text | Shape::Bytes(_) => _ = self.take::<&[u8]>()?,
            Shape::Code(_) => self.take().map(|code| self.code.push(code))?,
            Shape::Opaque => return None,
        }
        Some(0)
    }

    fn list(&mut self, element: Element, length: u64) -> Option<()> {
        (0..length).try_for_each(|_| self.element(element).map(drop))
    }

    #[inline]
    fn element(&mut self, element: Element) -> Option<u64> {
        match element {
            Element::Struct(definition) => self.structure(definition).map(|()| 0),
            Element::Handle(kind) => self.handle(kind),
            _ => self.number(),
        }
    }

    fn handle(&mut self, kind: ObjectKind) -> Option<u64> {
        let (start, handle) = (self.at, self.number()?);
        if handle != 0 {
            self.copy_up_to(start);
            self.output.number((self.replace)(kind, handle));
        }
        Some(handle)
    }
}
