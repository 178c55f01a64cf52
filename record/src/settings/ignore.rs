//! Findings that the user does not want to hear of.

use serde::{Deserialize, Serialize};
use spvguard_check::rules::overlap::predecessors;

use crate::ShaderHash;

/// Part of the journal's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ignore {
    Id(String),
    /// Ids move between prefixes and keep their numbers.
    Number(u32),
    Shader(ShaderHash),
}

impl Ignore {
    pub fn parse(word: &str) -> Option<Self> {
        let id = word.to_lowercase();
        let is_id = id.starts_with("vuid-") || id.starts_with("spvguard-");
        let number = word.parse().ok().filter(|_| word.len() <= 5).map(Self::Number);
        word.parse().ok().map(Self::Shader).or(number).or(is_id.then_some(Self::Id(id)))
    }

    /// A list that was written under an older validator still covers what it did.
    pub fn covers(&self, id: &str, shader: Option<ShaderHash>) -> bool {
        let is_listed =
            |number| matches!(self, Self::Id(it) if it.ends_with(number)) || self.names(number, None);
        self.names(id, shader) || predecessors(id).any(is_listed)
    }

    pub fn names(&self, id: &str, shader: Option<ShaderHash>) -> bool {
        match self {
            Self::Id(ignored) => ignored.eq_ignore_ascii_case(id),
            Self::Number(number) => id.rsplit('-').next().and_then(|it| it.parse().ok()) == Some(*number),
            Self::Shader(hash) => shader == Some(*hash),
        }
    }
}
