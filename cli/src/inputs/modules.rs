//! A file that is a module, or that has modules somewhere inside.

use std::fs::File;
use std::io;

use memchr::memmem;
use spirv::MAGIC;
use spvguard_calls::MAX_CODE_SIZE;
use spvguard_check::diagnostic::Origin;

use super::scan::{Piece, Scanner};
use super::{Input, InputReader, Outcome, assembly};

/// `head` is the start of the file.
pub fn read(reader: &mut InputReader, input: &Input, file: &mut File, head: &[u8]) -> io::Result<Outcome> {
    let size = file.metadata()?.len();
    let has_magic = [MAGIC.to_le_bytes(), MAGIC.to_be_bytes()].iter().any(|magic| head.starts_with(magic));
    // Such a file is checked as it is, so that a cut or a damaged end is a finding.
    if has_magic && is_one_module(input, file, size)? {
        reader.add_whole(file, 0, size, input.origin())?;
        return Ok(Ok(()));
    }
    let (mut has_shader, mut reached) = (false, 0);
    for found in Scanner::new(file) {
        let (offset, piece) = found?;
        reader.advance(offset - std::mem::replace(&mut reached, offset));
        match piece {
            Piece::Module(code) => {
                reader.add_module(code, Origin { offset: Some(offset), ..input.origin() });
                has_shader = true;
            }
            Piece::CutOff => {
                reader.note(input, format!("the module at offset {offset} is cut off, and was not checked"))
            }
            Piece::TooLarge => reader
                .fail(input, format!("the module at offset {offset} is over {} MiB", MAX_CODE_SIZE >> 20)),
        }
    }
    Ok(if has_shader { Ok(()) } else { Err(explain(head).into()) })
}

fn is_one_module(input: &Input, file: &mut File, size: u64) -> io::Result<bool> {
    let pieces: Vec<_> = Scanner::new(file).take(2).collect::<io::Result<_>>()?;
    Ok(match &pieces[..] {
        // Only the name tells a module with a damaged end from a container that begins with one.
        [(0, Piece::Module(code))] => input.has_extension("spv") || code.len() as u64 == size,
        pieces => pieces.len() < 2,
    })
}

/// What a file without SPIR-V is instead.
fn explain(head: &[u8]) -> &'static str {
    const PACKED: [&[u8]; 7] = [
        b"\x1f\x8b",
        b"PK\x03\x04",
        b"\x28\xb5\x2f\xfd",
        b"\xfd7zXZ",
        b"BZh",
        b"7z\xbc\xaf",
        b"\x04\x22\x4d\x18",
    ];
    // Without its zeros, UTF-16 text reads like any other.
    let text: Vec<u8> = head.iter().copied().filter(|byte| *byte != 0).collect();
    let has = |words: &[&str]| words.iter().any(|word| memmem::find(&text, word.as_bytes()).is_some());
    match head {
        [] => "it is empty",
        _ if PACKED.iter().any(|magic| head.starts_with(magic)) => "it is compressed; unpack it first",
        _ if head.starts_with(b"DXBC") => "it is Direct3D bytecode, not SPIR-V",
        _ if has(&assembly::WORDS) => "it is SPIR-V assembly text, which belongs in a .spvasm file",
        _ if has(&["0x07230203"]) => {
            "it is SPIR-V written out as text; check the binary, or the program that holds it"
        }
        _ if has(&["SV_", "numthreads"]) => "it is HLSL source text; compile it to SPIR-V first",
        _ if has(&["@compute", "@vertex", "@fragment"]) => {
            "it is WGSL source text; compile it to SPIR-V first"
        }
        _ if has(&["#version", "void main"]) => "it is GLSL source text; compile it to SPIR-V first",
        _ => "it holds no SPIR-V module, unless compressed",
    }
}
