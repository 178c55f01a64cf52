//! Code, stages and specialization.

use std::ffi::{c_char, c_void};

use ash::vk::{self, Handle};
use spvguard_check::{Flaw, MAX_CODE_SIZE, MapEntry, Route, Specialization, Stage, StageKind};
use spvguard_record::journal::{Bytes, Code, CodeSource, Item, Pipeline, PipelineStage};

use super::Capture;
use crate::raw;

impl Capture<'_> {
    /// # Safety
    /// Valid usage.
    pub unsafe fn module(&mut self, info: &vk::ShaderModuleCreateInfo) -> Item {
        // SAFETY: valid usage.
        Item::Module(unsafe { self.code(info.p_code.cast(), info.code_size) })
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn shader_object(&mut self, info: &vk::ShaderCreateInfoEXT) -> Item {
        let stage = if info.code_type == vk::ShaderCodeTypeEXT::SPIRV {
            // SAFETY: valid usage.
            unsafe {
                let source = CodeSource::Inline(self.code(info.p_code.cast(), info.code_size));
                readable(source, info.stage, info.p_name, info.p_specialization_info, info.p_next)
            }
        } else {
            opaque(CodeSource::Binary, info.stage)
        };
        Item::Pipeline(Pipeline {
            route: Route::ShaderObject,
            stages: vec![stage],
            libraries: Vec::new(),
            is_library: false,
        })
    }

    /// # Safety
    /// Valid usage, in a pipeline that is not made from binaries.
    pub(super) unsafe fn stage(&mut self, info: &vk::PipelineShaderStageCreateInfo) -> PipelineStage {
        // SAFETY: valid usage.
        unsafe {
            let identifier = raw::find::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT>(info.p_next);
            let source = match raw::find::<vk::ShaderModuleCreateInfo>(info.p_next) {
                _ if !info.module.is_null() => CodeSource::Module(info.module.as_raw()),
                _ if identifier.is_some_and(|it| it.identifier_size > 0) => {
                    return opaque(CodeSource::Identifier, info.stage);
                }
                Some(inline) => CodeSource::Inline(self.code(inline.p_code.cast(), inline.code_size)),
                None => CodeSource::Missing,
            };
            readable(source, info.stage, info.p_name, info.p_specialization_info, info.p_next)
        }
    }

    /// # Safety
    /// `pointer` is null or has `size` bytes, for the length of the call.
    unsafe fn code(&mut self, pointer: *const u8, size: usize) -> Code {
        let (flaw, readable) = match size as u64 {
            0 => (None, 0),
            _ if pointer.is_null() => (Some(Flaw::Null), 0),
            size if size > MAX_CODE_SIZE => (Some(Flaw::TooLarge { size }), 0),
            size => ((!pointer.cast::<u32>().is_aligned()).then_some(Flaw::Misaligned), size as u32),
        };
        // SAFETY: the caller's promise.
        let bytes = Bytes::new(unsafe { raw::items(pointer, readable) });
        self.code.push(bytes);
        Code { hash: bytes.hash(), flaw }
    }
}

pub(super) fn opaque(source: CodeSource, kind: vk::ShaderStageFlags) -> PipelineStage {
    PipelineStage { source, stage: Stage { kind: StageKind(kind.as_raw()), ..Stage::default() }, name: None }
}

/// # Safety
/// The pointers are a stage's, under valid usage.
unsafe fn readable(
    source: CodeSource,
    kind: vk::ShaderStageFlags,
    entry: *const c_char,
    values: *const vk::SpecializationInfo,
    chain: *const c_void,
) -> PipelineStage {
    // SAFETY: the caller's promise.
    unsafe {
        let specialization = values.as_ref().map(|it| specialization(it)).unwrap_or_default();
        let name =
            raw::find::<vk::DebugUtilsObjectNameInfoEXT>(chain).and_then(|it| raw::text(it.p_object_name));
        let stage = Stage { kind: StageKind(kind.as_raw()), entry: raw::text(entry), specialization };
        PipelineStage { source, stage, name }
    }
}

/// # Safety
/// Each pointer is null or as long as its count says. The entries may point anywhere.
unsafe fn specialization(info: &vk::SpecializationInfo) -> Specialization {
    let value = |entry: &vk::SpecializationMapEntry| {
        let is_inside =
            (entry.offset as usize).checked_add(entry.size)? <= info.data_size && !info.p_data.is_null();
        let mut bytes = [0; 8];
        let value = bytes.get_mut(..entry.size).filter(|_| is_inside)?;
        // SAFETY: the range is inside the data.
        value.copy_from_slice(unsafe {
            raw::items(info.p_data.cast::<u8>().add(entry.offset as usize), entry.size as u32)
        });
        Some(u64::from_le_bytes(bytes))
    };
    // SAFETY: the caller's promise.
    let entries = unsafe { raw::items(info.p_map_entries, info.map_entry_count) }.iter();
    let entries = entries.map(|it| MapEntry {
        constant_id: it.constant_id,
        offset: it.offset,
        size: it.size as u64,
        value: value(it),
    });
    Specialization {
        entries: entries.collect(),
        data_size: info.data_size as u64,
        lacks_entries: info.map_entry_count > 0 && info.p_map_entries.is_null(),
        lacks_data: info.data_size > 0 && info.p_data.is_null(),
    }
}
