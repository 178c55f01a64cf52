//! The rules, one by one.

mod case;
mod catalogue;
mod differential;
mod reader;
mod scene;
mod withdrawn;
mod workgroups;
