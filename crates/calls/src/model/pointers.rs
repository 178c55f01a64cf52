//! A structure as a driver takes it.

use std::ffi::c_void;

use super::{Chained, Definition, Element, Shape, Structure, Value};
use crate::ShaderHash;

/// Owns all that it points to. Unknown and opaque structures are left out of its chains.
pub struct Pointers {
    /// Made of `u64`, so that each is aligned for any structure. The last is the first structure.
    blocks: Vec<Vec<u64>>,
}

impl Pointers {
    /// Bytes that end early are filled with zeros up to their stated size, or up to this many.
    const MOST_FILLED: u64 = 1 << 20;

    /// Handles stay as they are. Code that `code` does not give is a null pointer.
    pub fn new(structure: &Structure, code: &dyn Fn(ShaderHash) -> Option<Vec<u8>>) -> Self {
        Self::of_array(std::slice::from_ref(structure), code)
    }

    /// Lays structures of one kind side by side, as a C array.
    pub fn of_array(structures: &[Structure], code: &dyn Fn(ShaderHash) -> Option<Vec<u8>>) -> Self {
        let mut writer = Writer { blocks: Vec::new(), code };
        let bytes = Vec::from_iter(structures.iter().flat_map(|it| writer.structure(it)));
        writer.keep(&bytes);
        Self { blocks: writer.blocks }
    }

    pub fn as_ptr(&self) -> *const c_void {
        self.blocks.last().map_or(std::ptr::null(), |it| it.as_ptr().cast())
    }
}

struct Writer<'a> {
    blocks: Vec<Vec<u64>>,
    code: &'a dyn Fn(ShaderHash) -> Option<Vec<u8>>,
}

impl Writer<'_> {
    /// Gives the bytes of a pointer to a copy, which has a zero after it.
    fn keep(&mut self, bytes: &[u8]) -> Vec<u8> {
        let padded = [bytes, &[0; 8]].concat();
        let block: Vec<_> = padded.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
        let address = block.as_ptr().expose_provenance();
        self.blocks.push(block);
        address.to_ne_bytes().into()
    }

    fn structure(&mut self, structure: &Structure) -> Vec<u8> {
        let mut next = Vec::new();
        for chained in structure.chain.iter().rev() {
            if let Chained::Known(known) = chained
                && !known.definition.is_opaque()
            {
                let bytes = self.members(known, &next);
                next = self.keep(&bytes);
            }
        }
        self.members(structure, &next)
    }

    /// `next` is its `pNext`, and empty for null.
    fn members(&mut self, Structure { definition, values, .. }: &Structure, next: &[u8]) -> Vec<u8> {
        let mut bytes = empty(definition);
        let mut put = |offset: usize, own: &[u8]| bytes[offset..offset + own.len()].copy_from_slice(own);
        if !next.is_empty() {
            put(size_of::<usize>(), next);
        }
        for ((member, value), offset) in
            definition.members.iter().zip(values).zip(&definition.layout().offsets)
        {
            put(*offset, &self.member(member.shape, value, values));
        }
        bytes
    }

    /// Empty for one that stays 0.
    fn member(&mut self, shape: Shape, value: &Value, siblings: &[Value]) -> Vec<u8> {
        let pointee = match (shape, value) {
            (Shape::Inline(element), _) => return self.element(element, value),
            (Shape::Union(union, _), _) => return self.element(Element::Struct(union), value),
            (Shape::Array(element, _), Value::List(items)) => return self.elements(element, items),
            (Shape::Pointer(_), Value::Absent) => None,
            (Shape::Pointer(element), _) => Some(self.element(element, value)),
            (Shape::List(element, _), Value::List(items)) if !items.is_empty() => {
                Some(self.elements(element, items))
            }
            (Shape::Bytes(size), Value::Bytes(bytes)) => {
                let size = siblings[size].number().unwrap_or(0).min(Pointers::MOST_FILLED) as usize;
                Some([bytes, &vec![0; size.saturating_sub(bytes.len())][..]].concat())
                    .filter(|it| !it.is_empty())
            }
            (_, Value::Text(text)) => Some(text.as_bytes().into()),
            (_, Value::Code(code)) => (self.code)(code.hash),
            _ => None,
        };
        pointee.map(|bytes| self.keep(&bytes)).unwrap_or_default()
    }

    fn elements(&mut self, element: Element, items: &[Value]) -> Vec<u8> {
        items.iter().flat_map(|item| self.element(element, item)).collect()
    }

    fn element(&mut self, element: Element, value: &Value) -> Vec<u8> {
        match (element, value) {
            (_, Value::Structure(structure)) => self.structure(structure),
            (_, Value::Number(number)) => match element.size() {
                1 => vec![*number as u8],
                2 => (*number as u16).to_ne_bytes().into(),
                4 => (*number as u32).to_ne_bytes().into(),
                _ => number.to_ne_bytes().into(),
            },
            (Element::Struct(definition), _) if definition.structure_type.is_some() => empty(definition),
            _ => Vec::new(),
        }
    }
}

fn empty(definition: &Definition) -> Vec<u8> {
    let mut bytes = vec![0; definition.layout().size];
    if let Some(kind) = definition.structure_type {
        bytes[..4].copy_from_slice(&kind.to_ne_bytes());
    }
    bytes
}
