//! Facts from the Khronos registries, under the names that they have there.
#![allow(non_upper_case_globals, non_camel_case_types)]

#[rustfmt::skip]
pub mod formats;
#[rustfmt::skip]
pub mod requirements;
#[rustfmt::skip]
pub mod validator_ids;
#[rustfmt::skip]
pub mod view_formats;
