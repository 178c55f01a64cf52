//! How a user names shaders and findings.

use serde::{Deserialize, Serialize};

use crate::ShaderHash;

/// Some shaders, by their hashes, the starts of those, ranges of them as `FIRST..LAST`, or their names. An empty list stands for all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shaders(pub Vec<String>);

impl Shaders {
    pub fn has(&self, shader: ShaderHash, names: &[&str]) -> bool {
        let hash = shader.to_string();
        let is_in = |word: String| match word.split_once("..") {
            Some((first, last)) if first.len() == hash.len() && last.len() == hash.len() => {
                (first..=last).contains(&hash.as_str())
            }
            _ => hash.starts_with(&word),
        };
        self.0.is_empty()
            || self.0.iter().any(|word| names.contains(&word.as_str()) || is_in(word.to_lowercase()))
    }
}

/// Findings that the user does not want to hear of. Part of the journal's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ignore {
    Id(String),
    /// Ids move between prefixes and keep their numbers.
    Number(u32),
    Shader(ShaderHash),
    /// A shader's name, or the start of its hash.
    Name(String),
}

impl Ignore {
    /// Only a comma ends a name. Ids, numbers and hashes may also be parted by spaces, colons and semicolons.
    pub fn list(text: &str) -> Vec<Self> {
        let of_item = |item: &str| {
            let words = item.split([':', ';']).flat_map(str::split_whitespace);
            words
                .map(Self::parse)
                .collect::<Option<_>>()
                .unwrap_or_else(|| vec![Self::Name(item.trim().into())])
        };
        text.split(',').flat_map(of_item).collect()
    }

    /// `None` for a word that is no id, number or whole hash.
    pub fn parse(word: &str) -> Option<Self> {
        let id = word.to_lowercase();
        let is_id = id.starts_with("vuid-") || id.starts_with("spvguard-");
        let number = word.parse().ok().filter(|_| word.len() <= 5).map(Self::Number);
        word.parse().ok().map(Self::Shader).or(number).or(is_id.then_some(Self::Id(id)))
    }

    /// People type an id with or without its prefix, and paste it with its brackets.
    pub fn spellings_of_id(word: &str) -> Vec<Self> {
        let word = word.trim().trim_matches(['[', ']']);
        ["", "VUID-", "SPVGUARD-"]
            .iter()
            .filter_map(|prefix| Self::parse(&format!("{prefix}{word}")))
            .collect()
    }

    pub fn has_id(&self, id: &str) -> bool {
        match self {
            Self::Id(ignored) => ignored.eq_ignore_ascii_case(id),
            Self::Number(number) => id.rsplit('-').next().and_then(|it| it.parse().ok()) == Some(*number),
            Self::Shader(_) | Self::Name(_) => false,
        }
    }

    pub fn has_shader(&self, shader: ShaderHash, names: &[&str]) -> bool {
        match self {
            Self::Shader(hash) => shader == *hash,
            Self::Name(word) => names.contains(&word.as_str()) || shader.is_abbreviated_as(word),
            Self::Id(_) | Self::Number(_) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_spaces_and_is_not_taken_for_the_start_of_other_hashes() {
        let list = Ignore::list(" 8740 ;6530, light culling ,,face, FACE01 ");
        assert_eq!(list[..2], [Ignore::Number(8740), Ignore::Number(6530)]);
        let has = |hash, names: &[&str]| list.iter().any(|it| it.has_shader(ShaderHash(hash), names));
        assert!(has(1, &["light culling"]) && has(1, &["sky", "face"]) && has(0xface01 << 40, &[]));
        assert!(!has(1, &["light"]) && !has(0xface02 << 40, &[]) && !has(1, &[""]));
    }
}
