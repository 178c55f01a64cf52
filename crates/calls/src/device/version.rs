//! Vulkan versions.

use std::fmt;
use std::str::FromStr;

/// A Vulkan version without its patch number, which no rule depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApiVersion {
    major: u32,
    minor: u32,
}

impl ApiVersion {
    /// The newest that the tables and the built-in validator know.
    pub const LATEST: Self = Self::new(1, 4);

    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// A program that gives 0 asks for 1.0.
    pub fn from_packed(packed: u32) -> Self {
        Self::new(packed >> 22 & 0x7f, packed >> 12 & 0x3ff).max(Self::default())
    }

    pub fn packed(self) -> u32 {
        self.major << 22 | self.minor << 12
    }
}

impl Default for ApiVersion {
    fn default() -> Self {
        Self::new(1, 0)
    }
}

impl fmt::Display for ApiVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl FromStr for ApiVersion {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.trim().split('.');
        let mut part = || parts.next().unwrap_or_default().parse();
        Ok(Self::new(part()?, part()?))
    }
}
