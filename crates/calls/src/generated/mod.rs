//! Facts from the Vulkan registry and from Vulkan profiles, under the names that they have there.
#![allow(non_upper_case_globals, non_camel_case_types)]

#[rustfmt::skip]
pub mod extensions;
#[rustfmt::skip]
pub mod features;
#[rustfmt::skip]
pub mod properties;
#[rustfmt::skip]
pub mod structures;
#[rustfmt::skip]
pub mod targets;
#[rustfmt::skip]
pub mod values;
