//! A structure as bytes, which are the same for any pointer width. Part of the journal's format.
//!
//! Numbers are LEB128. A structure is its chain, if it has a type, and then each member. A chain is a row of
//! entries that ends with 0: the type plus 1, the length of the members as four bytes, and the members. So a
//! reader steps over a type that it does not know, and a writer gives such a type the length 0.
//! A handle is eight bytes, little-endian, so that another can take its place.

use serde::{Deserialize, Serialize};

use super::{Chained, DEEPEST, Definition, Element, Malformed, Shape, Structure, Value};
use crate::{Code, Handle};

/// Begins with the structure's type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Packed(#[serde(with = "serde_bytes")] pub(crate) Vec<u8>);

/// Stands in the place of all but an inline number, for a member that is absent.
pub(crate) const ABSENT: u64 = 0;
pub(crate) const PRESENT: u64 = 1;
pub(crate) const END_OF_CHAIN: u64 = 0;

impl From<&[u8]> for Packed {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }
}

impl Packed {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn unpack(&self) -> Result<Structure, Malformed> {
        let mut reader = Reader { rest: &self.0, depth: 0 };
        let kind = reader.number().map(|it| it as i32);
        let structure = kind.and_then(Definition::of_type).and_then(|it| reader.structure(it));
        structure.ok_or_else(|| Malformed::new("a create info is damaged, or of a kind that we do not know"))
    }

    #[inline]
    pub(crate) fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    pub(crate) fn handle(&mut self, handle: Handle) {
        self.0.extend_from_slice(&handle.to_le_bytes());
    }

    pub(crate) fn text(&mut self, bytes: &[u8]) {
        self.number(PRESENT);
        self.number(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    pub(crate) fn code(&mut self, code: Code) {
        self.number(PRESENT);
        self.0 = postcard::to_extend(&code, std::mem::take(&mut self.0)).expect("a vector has room");
    }

    /// Gives what `end_entry` needs after the members.
    pub(crate) fn start_entry(&mut self, structure_type: i32) -> usize {
        self.number(u64::from(structure_type.cast_unsigned()) + 1);
        self.0.extend_from_slice(&[0; 4]);
        self.0.len()
    }

    pub(crate) fn end_entry(&mut self, start: usize) {
        let length = (self.0.len() - start) as u32;
        self.0[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }

    fn structure(&mut self, structure: &Structure) {
        if structure.definition.structure_type.is_some() {
            for chained in &structure.chain {
                match chained {
                    Chained::Unknown(kind) => _ = self.start_entry(*kind),
                    Chained::Known(known) => {
                        let start = self.start_entry(known.definition.structure_type.unwrap_or_default());
                        self.members(known);
                        self.end_entry(start);
                    }
                }
            }
            self.number(END_OF_CHAIN);
        }
        self.members(structure);
    }

    fn members(&mut self, structure: &Structure) {
        for (member, value) in structure.definition.members.iter().zip(&structure.values) {
            match value {
                Value::Absent => self.number(ABSENT),
                Value::Text(text) => self.text(text.as_bytes()),
                Value::Bytes(bytes) => self.text(bytes),
                Value::Code(code) => self.code(*code),
                Value::List(items) => {
                    self.number(PRESENT);
                    items.iter().for_each(|item| self.element(member.shape, item));
                }
                one if is_bare(structure.definition, member.shape) => self.element(member.shape, one),
                one => {
                    self.number(PRESENT);
                    self.element(member.shape, one);
                }
            }
        }
    }

    fn element(&mut self, shape: Shape, value: &Value) {
        match value {
            Value::Structure(structure) => self.structure(structure),
            other if shape.handle_kind().is_some() => self.handle(other.number().unwrap_or(0)),
            other => self.number(other.number().unwrap_or(0)),
        }
    }
}

/// Whether the member is a number that is always there.
pub(crate) fn is_bare(owner: &Definition, shape: Shape) -> bool {
    !owner.is_union && matches!(shape, Shape::Inline(element) if !matches!(element, Element::Struct(_)))
}

impl Structure {
    /// The structure must be one that has an `sType`.
    pub fn pack(&self) -> Packed {
        let mut packed = Packed::default();
        packed.number(self.definition.structure_type.unwrap_or_default().cast_unsigned().into());
        packed.structure(self);
        packed
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    depth: u32,
}

impl<'a> Reader<'a> {
    fn take<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let (value, rest) = postcard::take_from_bytes(self.rest).ok()?;
        self.rest = rest;
        Some(value)
    }

    fn number(&mut self) -> Option<u64> {
        self.take()
    }

    fn structure(&mut self, definition: &'static Definition) -> Option<Structure> {
        let mut chain = Vec::new();
        while definition.structure_type.is_some()
            && let Some(kind) = self.number()?.checked_sub(1).map(|it| it as i32)
        {
            let length = u32::from_le_bytes(self.take()?);
            let mut entry = Self { rest: self.rest.split_off(..length as usize)?, depth: self.depth };
            chain.push(match Definition::of_type(kind).filter(|_| length > 0) {
                Some(known) => Chained::Known(entry.members(known)?),
                None => Chained::Unknown(kind),
            });
        }
        Some(Structure { chain, ..self.members(definition)? })
    }

    fn members(&mut self, definition: &'static Definition) -> Option<Structure> {
        self.depth = Some(self.depth + 1).filter(|it| *it < DEEPEST)?;
        let mut values: Vec<Value> = Vec::with_capacity(definition.members.len());
        for member in definition.members {
            let is_there = is_bare(definition, member.shape) || self.number()? != ABSENT;
            values.push(if is_there { self.member(member.shape, &values)? } else { Value::Absent });
        }
        self.depth -= 1;
        Some(Structure { definition, chain: Vec::new(), values })
    }

    fn member(&mut self, shape: Shape, earlier: &[Value]) -> Option<Value> {
        // Each item takes a byte at least, so a length that is only claimed ends with the bytes.
        let mut list = |element, length| (0..length).map(|_| self.element(element)).collect::<Option<_>>();
        Some(match shape {
            Shape::Array(element, length) => Value::List(list(element, length as u64)?),
            Shape::List(element, length) => {
                Value::List(list(element, length.get(|place| earlier[place].number().unwrap_or(0)))?)
            }
            Shape::Inline(element) | Shape::Pointer(element) => self.element(element)?,
            Shape::Union(union, _) => self.element(Element::Struct(union))?,
            Shape::Text => Value::Text(String::from_utf8_lossy(self.take()?).into()),
            Shape::Bytes(_) => Value::Bytes(self.take::<&[u8]>()?.into()),
            Shape::Code(_) => Value::Code(self.take()?),
            Shape::Opaque => return None,
        })
    }

    fn element(&mut self, element: Element) -> Option<Value> {
        match element {
            Element::Struct(definition) => self.structure(definition).map(Value::Structure),
            Element::Handle(_) => self.take().map(Handle::from_le_bytes).map(Value::Number),
            _ => self.number().map(Value::Number),
        }
    }
}
