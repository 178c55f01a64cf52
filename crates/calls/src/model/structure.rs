//! A structure with its values. Members are named as in Vulkan, and a name that the structure lacks is a panic.

use super::Definition;
use super::structures::{VkPipelineColorBlendAttachmentState, VkPipelineColorBlendStateCreateInfo};
use crate::{BorrowedCode, Code, Handle, ObjectKind};

#[derive(Clone, Debug, PartialEq)]
pub struct Structure {
    pub definition: &'static Definition,
    pub chain: Vec<Chained>,
    /// The value of each member.
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Chained {
    Known(Structure),
    /// Only the `sType` of this structure could be read.
    Unknown(i32),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A null pointer, or something that the driver ignores.
    Absent,
    /// A float's bits and a handle are numbers too.
    Number(u64),
    Text(String),
    /// The bytes may end before their stated size, where the rest means nothing.
    Bytes(Vec<u8>),
    Code(Code),
    List(Vec<Value>),
    Structure(Structure),
}

impl Value {
    pub fn number(&self) -> Option<u64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn structure(&self) -> Option<&Structure> {
        if let Self::Structure(structure) = self { Some(structure) } else { None }
    }

    /// The items of a list, or else the value itself.
    pub fn items_mut(&mut self) -> &mut [Self] {
        match self {
            Self::List(items) => items,
            one => std::slice::from_mut(one),
        }
    }
}

impl Structure {
    /// Every number is 0, and every pointer null.
    pub fn blank(definition: &'static Definition) -> Self {
        Self::from_json(definition, &serde_json::json!({})).expect("any member may be left out")
    }

    /// The driver ignores a blend state's attachments where all their state is dynamic, so they are not recorded.
    /// Fossilize and older drivers read them anyway.
    pub fn fill_in_blend_attachments(&mut self) {
        const MOST_ATTACHMENTS: u64 = 32;
        if self.is(&VkPipelineColorBlendStateCreateInfo) && self.list("pAttachments").is_none() {
            let count = self.number("attachmentCount").min(MOST_ATTACHMENTS);
            let blank = Value::Structure(Self::blank(&VkPipelineColorBlendAttachmentState));
            *self.get_mut("attachmentCount") = Value::Number(count);
            *self.get_mut("pAttachments") = Value::List(vec![blank; count as usize]);
        }
    }

    pub fn is(&self, definition: &Definition) -> bool {
        self.definition == definition
    }

    pub fn get(&self, member: &str) -> &Value {
        &self.values[self.definition.place_of(member)]
    }

    pub fn get_mut(&mut self, member: &str) -> &mut Value {
        &mut self.values[self.definition.place_of(member)]
    }

    /// 0 for one that is absent.
    pub fn number(&self, member: &str) -> u64 {
        self.get(member).number().unwrap_or(0)
    }

    pub fn word(&self, member: &str) -> u32 {
        self.number(member) as u32
    }

    pub fn enumerant(&self, member: &str) -> i32 {
        self.word(member).cast_signed()
    }

    pub fn is_set(&self, member: &str) -> bool {
        self.number(member) != 0
    }

    pub fn text(&self, member: &str) -> Option<&str> {
        if let Value::Text(text) = self.get(member) { Some(text) } else { None }
    }

    pub fn code(&self) -> Option<Code> {
        if let Value::Code(code) = self.get("pCode") { Some(*code) } else { None }
    }

    pub fn set_code(&mut self, code: BorrowedCode) {
        *self.get_mut("codeSize") = Value::Number(code.bytes.len() as u64);
        *self.get_mut("pCode") = Value::Code(Code { hash: code.hash, flaw: None });
    }

    pub fn part(&self, member: &str) -> Option<&Self> {
        self.get(member).structure()
    }

    pub fn list(&self, member: &str) -> Option<&[Value]> {
        if let Value::List(items) = self.get(member) { Some(items) } else { None }
    }

    /// The items of a list, or the one structure that stands in its place.
    pub fn parts(&self, member: &str) -> impl Iterator<Item = &Self> + use<'_> {
        self.list(member)
            .unwrap_or(std::slice::from_ref(self.get(member)))
            .iter()
            .filter_map(Value::structure)
    }

    pub fn numbers(&self, member: &str) -> impl Iterator<Item = u64> + use<'_> {
        self.list(member).into_iter().flatten().filter_map(Value::number)
    }

    pub fn extensions(&self) -> impl Iterator<Item = &Self> {
        self.chain.iter().filter_map(|it| if let Chained::Known(known) = it { Some(known) } else { None })
    }

    pub fn chained(&self, definition: &Definition) -> Option<&Self> {
        self.extensions().find(|it| it.is(definition))
    }

    /// The type of the first unknown structure in its own chain.
    pub fn unknown_in_chain(&self) -> Option<i32> {
        self.chain.iter().find_map(|it| if let Chained::Unknown(kind) = it { Some(*kind) } else { None })
    }

    /// The `sType` of an unknown structure in this chain, or in any chain inside the structure.
    pub fn unknown_anywhere(&self) -> Option<i32> {
        self.unknown_in_chain().or_else(|| self.children().find_map(Self::unknown_anywhere))
    }

    /// The structures that it holds or points to, and those of its chain.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let items = self.values.iter().flat_map(|value| match value {
            Value::List(items) => items,
            one => std::slice::from_ref(one),
        });
        items.filter_map(Value::structure).chain(self.extensions())
    }

    /// Calls `change` for this structure, and then for each that is inside it by then.
    pub fn change_each(&mut self, change: &mut impl FnMut(&mut Self)) {
        change(self);
        for value in self.values.iter_mut().flat_map(Value::items_mut) {
            if let Value::Structure(part) = value {
                part.change_each(change);
            }
        }
        for chained in &mut self.chain {
            if let Chained::Known(known) = chained {
                known.change_each(change);
            }
        }
    }

    /// Calls `replace` for each handle inside the structure that is not null.
    pub fn replace_handles(&mut self, mut replace: impl FnMut(ObjectKind, Handle) -> Handle) {
        self.change_each(&mut |structure| {
            for (member, value) in structure.definition.members.iter().zip(&mut structure.values) {
                let Some(kind) = member.shape.handle_kind() else { continue };
                for item in value.items_mut() {
                    if let Value::Number(handle @ 1..) = item {
                        *handle = replace(kind, *handle);
                    }
                }
            }
        });
    }

    /// The code that is inside it.
    pub fn all_code(&self) -> Vec<Code> {
        let own =
            self.values.iter().filter_map(|it| if let Value::Code(code) = it { Some(*code) } else { None });
        own.chain(self.children().flat_map(Self::all_code)).collect()
    }
}
