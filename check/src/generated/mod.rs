//! Facts from the Khronos registries, under the names that they have there.
#![allow(non_upper_case_globals, non_camel_case_types)]

#[rustfmt::skip]
pub mod features;
#[rustfmt::skip]
pub mod properties;
#[rustfmt::skip]
pub mod requirements;
#[rustfmt::skip]
pub mod spirv;
#[rustfmt::skip]
pub mod validator_ids;
#[rustfmt::skip]
pub mod values;
#[rustfmt::skip]
pub mod targets;
