//! The name of a shader.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// XXH3 of the code's bytes, as `xxhsum -H3` prints it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShaderHash(pub u64);

impl ShaderHash {
    pub fn of(code: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(code))
    }

    /// A word of under six digits may be a name such as `face`, and would stand for many shaders.
    pub fn is_abbreviated_as(self, word: &str) -> bool {
        word.len() >= 6 && self.to_string().get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
    }
}

impl fmt::Display for ShaderHash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for ShaderHash {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
        number.map(Self).ok_or("a shader's hash has 16 hexadecimal digits")
    }
}

impl Serialize for ShaderHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for ShaderHash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
        } else {
            u64::deserialize(deserializer).map(Self)
        }
    }
}
