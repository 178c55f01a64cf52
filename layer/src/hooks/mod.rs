//! The commands that we stand in front of. Each passes its arguments down untouched, unless the user has shaders replaced, sanitized or rewritten.

mod binds;
mod buffers;
mod cache_keys;
mod command_buffers;
mod device;
mod draws;
mod forward;
mod instance;
mod losses;
mod objects;
mod pipelines;
mod resources;
mod shaders;
mod state;
mod watched;

pub use device::get_device_proc_addr;
pub use instance::get_instance_proc_addr;
