//! What the registry says of an extension.

use super::{ApiVersion, Device};
use crate::generated::extensions::EXTENSIONS;

pub struct Extension {
    pub name: &'static str,
    pub number: u32,
    /// The version that it became part of.
    pub since: Option<ApiVersion>,
    /// The extension that it became.
    pub successor: Option<&'static str>,
    /// Such as one for a window system.
    pub needs_instance_extension: bool,
}

impl Extension {
    pub fn named(name: &str) -> Option<&'static Self> {
        EXTENSIONS.binary_search_by_key(&name, |it| it.name).ok().map(|at| &EXTENSIONS[at])
    }

    /// The one in whose range this value of an enumeration lies.
    pub fn of_value(value: u64) -> Option<&'static Self> {
        let number = value.checked_sub(1_000_000_000)? / 1000 + 1;
        EXTENSIONS.iter().find(|it| u64::from(it.number) == number)
    }

    /// Itself, or what it became.
    pub fn is_part_of(&self, device: &Device) -> bool {
        device.has_extension(self.name)
            || self.since.is_some_and(|since| since <= device.api_version)
            || self.successor.and_then(Self::named).is_some_and(|it| it.is_part_of(device))
    }
}
