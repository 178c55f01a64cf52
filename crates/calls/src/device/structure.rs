//! The shape of the generated feature and property structs, and how their bytes are read.

use serde_json::Value;

use super::{ApiVersion, Property};

/// The bytes of `sType` and `pNext`.
pub const HEADER_SIZE: usize = 2 * size_of::<usize>();

pub struct Structure<Member: 'static> {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// `None` for the Vulkan 1.0 struct, which has no header.
    pub structure_type: Option<i32>,
    pub since: Option<ApiVersion>,
    /// Any one will do. Two that it takes together are joined by `+`.
    pub extensions: &'static [&'static str],
    pub members: &'static [Member],
}

impl<Member> Structure<Member> {
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }
}

pub struct Field {
    pub name: &'static str,
    /// `None` for `limits`, whose fields have keys of their own, and for the parts of an extent.
    pub key: Option<Property>,
    pub kind: Type,
    pub count: usize,
}

pub(crate) const fn field(name: &'static str, key: Option<Property>, kind: Type, count: usize) -> Field {
    Field { name, key, kind, count }
}

pub type Names = &'static [(u64, &'static str)];

#[derive(Clone, Copy)]
pub enum Type {
    Bool,
    Char,
    U8,
    U32,
    I32,
    U64,
    I64,
    Size,
    Float,
    Pointer,
    Enum(Names),
    Flags(Names),
    Flags64(Names),
    Struct(&'static [Field]),
}

impl Type {
    pub fn size(self) -> usize {
        match self {
            Self::Char | Self::U8 => 1,
            Self::Bool | Self::U32 | Self::I32 | Self::Float | Self::Enum(_) | Self::Flags(_) => 4,
            Self::U64 | Self::I64 | Self::Flags64(_) => 8,
            Self::Size | Self::Pointer => size_of::<usize>(),
            Self::Struct(fields) => {
                let end = layout(fields).last().map_or(0, |(_, range)| range.end);
                end.next_multiple_of(self.alignment())
            }
        }
    }

    fn alignment(self) -> usize {
        match self {
            Self::Struct(fields) => fields.iter().map(|field| field.kind.alignment()).max().unwrap_or(1),
            // 32-bit x86 Linux aligns 8-byte integers to 4.
            _ => self.size().min(align_of::<u64>()),
        }
    }

    /// The value as a Vulkan profile spells it.
    pub(super) fn decode(self, bytes: &[u8]) -> Option<Value> {
        let number = match *bytes {
            [a] => u64::from(a),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
            _ => u64::from_ne_bytes(*bytes.first_chunk().unwrap_or(&[0; 8])),
        };
        Some(match self {
            Self::Bool => (number != 0).into(),
            Self::Char | Self::U8 | Self::U32 | Self::U64 | Self::Size => number.into(),
            Self::I32 => (number as i32).into(),
            Self::I64 => number.cast_signed().into(),
            Self::Float => f32::from_bits(number as u32).into(),
            Self::Pointer => return None,
            Self::Enum(names) => names.iter().find(|(value, _)| *value == number)?.1.into(),
            Self::Flags(names) | Self::Flags64(names) => names
                .iter()
                .filter(|(bit, _)| bit.is_power_of_two() && bit & number != 0)
                .map(|it| it.1)
                .collect(),
            Self::Struct(fields) => layout(fields)
                .filter_map(|(field, range)| Some((field.name, field.decode(&bytes[range])?)))
                .collect(),
        })
    }
}

impl Field {
    pub(super) fn decode(&self, bytes: &[u8]) -> Option<Value> {
        match (self.kind, self.count) {
            (Type::Char, _) => Some(String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next()?).into()),
            (kind, 1) => kind.decode(bytes),
            // UUIDs identify a machine, and no rule needs them.
            (Type::U8, _) => None,
            (kind, _) => bytes.chunks(kind.size()).map(|element| kind.decode(element)).collect(),
        }
    }
}

/// Each field with its bytes, by the rules of C, counted from the end of the header.
pub fn layout(fields: &'static [Field]) -> impl Iterator<Item = (&'static Field, std::ops::Range<usize>)> {
    fields.iter().scan(0usize, |end, field| {
        let start = end.next_multiple_of(field.kind.alignment());
        *end = start + field.kind.size() * field.count;
        Some((field, start..*end))
    })
}

macro_rules! keys {
    ($title:ident { $($key:ident,)* }) => {
        /// Named as its struct member. Where two structs use one name, the less official has a suffix.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $title { $($key,)* }

        impl $title {
            pub const ALL: &[Self] = &[$(Self::$key,)*];
        }

        impl std::fmt::Display for $title {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Debug::fmt(self, f)
            }
        }
    };
}

pub(crate) use keys;
