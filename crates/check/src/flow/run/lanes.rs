//! A set of invocations, and a value for each.

use std::ops::{BitAnd, BitOr};
use std::rc::Rc;

const WORDS: usize = 16;

/// Invocations by their local index.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Lanes([u64; WORDS]);

impl Lanes {
    pub const MOST: usize = 64 * WORDS;

    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|word| !u64::MAX.unbounded_shl(count.saturating_sub(64 * word) as u32)))
    }

    pub fn insert(&mut self, lane: usize) {
        self.0[lane / 64] |= 1 << (lane % 64);
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(word, bits)| {
            let some = |bits: u64| (bits != 0).then_some(bits);
            std::iter::successors(some(*bits), move |it| some(it & (it - 1)))
                .map(move |it| 64 * word + it.trailing_zeros() as usize)
        })
    }
}

impl BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitAnd for Lanes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

/// `None` stands for a number that is not known.
#[derive(Clone)]
pub enum Value {
    Same(Option<u64>),
    Each(Rc<[Option<u64>]>),
}

impl Value {
    pub const UNKNOWN: Self = Self::Same(None);

    #[inline]
    pub fn of(&self, lane: usize) -> Option<u64> {
        match self {
            Self::Same(value) => *value,
            Self::Each(values) => values[lane],
        }
    }
}
