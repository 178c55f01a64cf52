//! Facts from the Vulkan registry, under the names that they have there.
#![allow(non_upper_case_globals)]

#[rustfmt::skip]
pub mod providers;
