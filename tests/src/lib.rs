//! What the tests, the demo and the benchmark share: a Vulkan client, a short way to write
//! shaders, and a harness that plays a game under the layer.

pub mod assembly;
pub mod browser;
pub mod case;
pub mod containers;
pub mod devices;
pub mod game;
pub mod glsl;
pub mod gpu;
pub mod machine;
pub mod run;
pub mod running;
pub mod samples;
pub mod scene;
pub mod shell;
mod time_limit;

/// The name that the layer gives a shader.
pub fn hash(code: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(code))
}

/// Steps a seeded xorshift generator.
pub fn random(state: &mut u64) -> u64 {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    *state
}

/// As Windows PowerShell's `>` writes it.
pub fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}
pub mod mutants;
pub mod windowed;
