//! What the registry says of an extension.

use super::ApiVersion;
use crate::generated::extensions::EXTENSIONS;

pub struct Extension {
    pub name: &'static str,
    pub is_for_instance: bool,
    /// The version that it became part of.
    pub since: Option<ApiVersion>,
    /// The registry's condition for enabling it.
    pub depends: &'static str,
}

impl Extension {
    pub fn named(name: &str) -> Option<&'static Self> {
        EXTENSIONS.binary_search_by_key(&name, |it| it.name).ok().map(|at| &EXTENSIONS[at])
    }
}
