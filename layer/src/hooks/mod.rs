//! The commands that we stand in front of. Each passes its arguments down untouched, unless the user has shaders replaced or sanitized.

mod buffers;
mod cache_keys;
mod device;
mod forward;
mod instance;
mod losses;
mod objects;
mod pipelines;
mod shaders;
mod state;
mod watched;

pub use device::get_device_proc_addr;
pub use instance::get_instance_proc_addr;
