//! The rules, one by one.

mod reader;
mod workgroups;
