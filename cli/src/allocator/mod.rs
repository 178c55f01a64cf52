//! Where the program's memory comes from: mimalloc for Rust, and in a worker an arena for SPIRV-Tools.

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod arena;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub mod cxx;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
