//! SPIR-V assembly, such as a dumped offender that has been edited, and GLSL.

use std::fs::File;

use spirv::MAGIC;
use spvguard_calls::text::decode;
use spvguard_calls::{BorrowedCode, Device, MAX_CODE_SIZE};

use super::{Input, InputReader, Outcome, Recorded, read_at, run_folder};
use crate::Result;

/// One of these stands near the start of such text.
pub const WORDS: [&str; 3] = ["; SPIR-V", "OpCapability", "OpMemoryModel"];

/// In a folder only the name counts, since source code and documents have these words too.
pub fn is_assembly(input: &Input, head: &[u8]) -> bool {
    let starts_like_it =
        |line: &str| line.starts_with(';') || WORDS.iter().any(|word| line.starts_with(word));
    let reads_like_it = |text: &str| {
        let first_line = text.lines().map(str::trim).find(|line| !line.is_empty());
        first_line.is_some_and(starts_like_it) && WORDS.iter().any(|word| text.contains(word))
    };
    let is_binary = head.starts_with(&MAGIC.to_le_bytes());
    !is_binary && input.has_extension("spvasm")
        || input.is_named && decode(head).is_ok_and(|text| reads_like_it(&text))
}

/// Such text in a folder is the binary's disassembly or its source, and would give each finding twice.
pub fn is_beside_its_binary(input: &Input) -> bool {
    input.has_extension("spvasm") && input.path.with_extension("spv").is_file()
}

/// A dump that lies in its run folder is checked as the run used it.
pub fn read(reader: &mut InputReader, input: &Input, file: &mut File) -> Result<Outcome> {
    if file.metadata()?.len() > MAX_CODE_SIZE {
        return Ok(Err(format!("it is assembly text of over {} MiB", MAX_CODE_SIZE >> 20)));
    }
    let text = decode(&read_at(file, 0, MAX_CODE_SIZE)?)?;
    if text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with(';')) {
        return Ok(Err("it has no instruction".into()));
    }
    let uses = run_folder::uses_of_dump(reader, &input.path)?;
    for (device, stages) in uses.unwrap_or_else(|| vec![(reader.device(Recorded::Nothing), Vec::new())]) {
        let described = Device::from_profile(&reader.devices[device as usize - 1].profile)?;
        let code =
            reader.run.assemble(&text, &described).map_err(|why| format!("it does not assemble: {why}"))?;
        let hash = reader.run.add_module(device, BorrowedCode::new(&code), stages);
        reader.run.add_origin(hash, input.origin());
    }
    Ok(Ok(()))
}

/// It is compiled for the device's version of Vulkan, as far as older releases of glslang know that.
pub fn read_glsl(reader: &mut InputReader, input: &Input) -> Result<Outcome> {
    let device = reader.device(Recorded::Nothing);
    let version = Device::from_profile(&reader.devices[device as usize - 1].profile)?.api_version;
    let minor = (0..=3).rfind(|it| version >= spvguard_calls::device::ApiVersion::new(1, *it)).unwrap_or(0);
    let code = crate::sources::compile(&input.path, &format!("vulkan1.{minor}"))?;
    reader.add_module(code, input.origin());
    Ok(Ok(()))
}
