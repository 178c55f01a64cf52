//! The shape of the generated grammar. Instructions and enumerants are rows of the same kind.

use crate::{BUILT_IN_VALIDATOR_EXTENSIONS, Kind};

/// The last operand may stand any number of times.
pub const REPEATS: u8 = 1;
/// The built-in validator does not know this one.
pub const NEWER: u8 = 2;

pub struct Definition {
    pub name: &'static str,
    pub value: u32,
    pub operands: &'static [Kind],
    pub flags: u8,
}

impl Definition {
    pub fn repeats(&self) -> bool {
        self.flags & REPEATS != 0
    }

    pub fn is_newer_than_validator(&self) -> bool {
        self.flags & NEWER != 0
    }
}

/// Whether this is an extension's name by its form, and one that the built-in validator does not know.
pub fn is_newer_extension(name: &str) -> bool {
    let is_word = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    name.strip_prefix("SPV_").is_some_and(is_word) && !BUILT_IN_VALIDATOR_EXTENSIONS.contains(&name)
}

/// By their numbers, since every instruction is looked up many times.
static LOW_OPCODES: [Option<&Definition>; 512] = {
    let (table, mut rows, mut row) = (Kind::Op.table(), [None; 512], 0);
    while (table[row].value as usize) < rows.len() {
        rows[table[row].value as usize] = Some(&table[row]);
        row += 1;
    }
    rows
};

impl Kind {
    #[inline(always)]
    pub fn definition(self, value: u32) -> Option<&'static Definition> {
        match LOW_OPCODES.get(value as usize) {
            Some(row) if self == Self::Op => *row,
            _ => self.search(value),
        }
    }

    fn search(self, value: u32) -> Option<&'static Definition> {
        let table = self.table();
        table.get(table.binary_search_by_key(&value, |row| row.value).ok()?)
    }

    /// The enumerant that `word` names or, for a mask, those that it combines.
    pub fn enumerants(self, word: u32) -> impl Iterator<Item = &'static Definition> {
        let bits = if self.is_mask() { self.table() } else { &[] };
        let single = if self.is_mask() && word != 0 { None } else { self.definition(word) };
        single.into_iter().chain(bits.iter().filter(move |bit| bit.value & word != 0))
    }
}

macro_rules! kinds {
    (values: $($value:ident),*; masks: $($mask:ident),*;) => {
        /// What an operand is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { Type, Result, Id, ScopeId, SemanticsId, Word, Text, Rest, $($value,)* $($mask,)* }

        impl Kind {
            pub(crate) const fn table(self) -> &'static [$crate::grammar::Definition] {
                match self {
                    $(Self::$value => $value::TABLE,)*
                    $(Self::$mask => $mask::TABLE,)*
                    _ => &[],
                }
            }

            #[inline]
            pub(crate) fn has_enumerants(self) -> bool {
                matches!(self, $(Self::$value)|* | $(Self::$mask)|*)
            }

            pub(crate) fn is_mask(self) -> bool {
                matches!(self, $(Self::$mask)|*)
            }
        }
    };
}

macro_rules! enumeration {
    ($kind:ident { $($name:ident = $value:literal $(($($operand:ident)*))? $([$($flag:ident)*])? ,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $kind(pub u32);

        impl $kind {
            $(pub const $name: Self = Self($value);)*

            const TABLE: &[$crate::grammar::Definition] = &[$($crate::grammar::Definition {
                name: stringify!($name),
                value: $value,
                operands: &[$($(Kind::$operand),*)?],
                flags: 0 $($(| $crate::grammar::$flag)*)?,
            }),*];
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                match Kind::$kind.definition(self.0) {
                    Some(known) => f.write_str(known.name.trim_start_matches('_')),
                    None => self.0.fmt(f),
                }
            }
        }
    };
}

pub(crate) use {enumeration, kinds};
