//! Links the built-in SPIRV-Tools, which `build/` compiles. `spvguard-check` declares its C API.
//!
//! `spirv-tools-sys` would compile it with its assertions, which abort on real shaders. Cargo gives no way to
//! change that for `cargo install --git` or for a project that depends on us, so we take only its source.
