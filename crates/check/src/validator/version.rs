//! A release of SPIRV-Tools.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The year, and the release's number in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(pub u32, pub u32);

impl Version {
    /// The release inside the `spirv-tools-sys` crate.
    pub const BUILT_IN: Self = Self(2025, 3);

    /// Reads "SPIRV-Tools v2026.3-dev ..." or, as some packagers build it, "SPIRV-Tools 2026.2 ...".
    pub fn find_in(text: &str) -> Option<Self> {
        let version = text.split_once("SPIRV-Tools ")?.1.trim_start_matches('v');
        let mut numbers = version.split(|letter: char| !letter.is_ascii_digit());
        Some(Self(numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "SPIRV-Tools v{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn each_spelling_is_read_and_the_tenth_release_follows_the_ninth() {
        let texts = [
            "SPIRV-Tools v2026.9-dev v2026.8-4-g1f",
            "SPIRV-Tools 2026.10 2026.10, 0",
            "SPIRV-Tools unknown",
        ];
        let [ninth, tenth, unknown] = texts.map(Version::find_in);
        assert_eq!((ninth, tenth, unknown), (Some(Version(2026, 9)), Some(Version(2026, 10)), None));
        assert!(ninth < tenth);
    }
}
