//! Code, stages and specialization.

use std::ffi::{c_char, c_void};

use ash::vk::{
    self, Handle, PipelineShaderStageCreateFlags as StageFlags, ShaderCreateFlagsEXT as ObjectFlags,
};

use super::layout::layout_of;
use super::raw;
use super::{Capture, OnFailure};
use crate::pipeline::{Flags, State};
use crate::{
    BorrowedCode, Code, CodeSource, Flaw, Item, LayoutSource, MAX_CODE_SIZE, MapEntry, Pipeline,
    PipelineStage, Route, Specialization, Stage, StageKind, Subgroups, Supply, values,
};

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
        let has = |flag| info.flags.contains(flag);
        let has_newer = |bit: u64| u64::from(info.flags.as_raw()) & bit != 0;
        let (may_vary, must_be_full) =
            (has(ObjectFlags::ALLOW_VARYING_SUBGROUP_SIZE), has(ObjectFlags::REQUIRE_FULL_SUBGROUPS));
        // SAFETY: valid usage. A binary has no name or values, and a heap no layout.
        let (stage, layout) = unsafe {
            if info.code_type == vk::ShaderCodeTypeEXT::SPIRV {
                let source = CodeSource::Inline(self.code(info.p_code.cast(), info.code_size));
                let mut stage =
                    readable(source, info.stage, info.p_name, info.p_specialization_info, info.p_next);
                stage.stage.subgroups = Subgroups { may_vary, must_be_full, ..stage.stage.subgroups };
                let layout = (!has_newer(values::SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT)).then(|| {
                    let ranges = raw::items(info.p_push_constant_ranges, info.push_constant_range_count);
                    layout_of(raw::items(info.p_set_layouts, info.set_layout_count), ranges)
                });
                (stage, layout)
            } else {
                let is_misaligned = !info.p_code.addr().is_multiple_of(16);
                (opaque(info.stage, Supply { binary: true, is_misaligned, ..Supply::default() }), None)
            }
        };
        let flags = Flags {
            is_indirect_bindable: has_newer(values::SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT),
            indexes_with_64_bits: has_newer(values::SHADER_CREATE_64_BIT_INDEXING_BIT_EXT),
            is_linked: has(ObjectFlags::LINK_STAGE),
            has_no_task: has(ObjectFlags::NO_TASK_SHADER),
            ..Flags::default()
        };
        // The result is that of the first shader without a handle.
        let on_failure =
            OnFailure { ends_the_call: true, is_linked: flags.is_linked, ..OnFailure::default() };
        self.pending.on_failure.push(on_failure);
        Item::Pipeline(Box::new(Pipeline {
            route: Route::ShaderObject,
            stages: vec![stage],
            libraries: Vec::new(),
            is_library: false,
            flags,
            layout: layout.map_or(LayoutSource::None, LayoutSource::Inline),
            state: State::default(),
        }))
    }

    /// # Safety
    /// Valid usage, in a pipeline that is not made from binaries.
    pub(super) unsafe fn stage(&mut self, info: &vk::PipelineShaderStageCreateInfo) -> PipelineStage {
        // SAFETY: valid usage.
        unsafe {
            let identifier = raw::find::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT>(info.p_next);
            let inline = raw::find::<vk::ShaderModuleCreateInfo>(info.p_next);
            let (module, identifier) =
                (!info.module.is_null(), identifier.is_some_and(|it| it.identifier_size > 0));
            let supply = Supply { module, inline: inline.is_some(), identifier, ..Supply::default() };
            let source = match inline {
                _ if module => CodeSource::Module(info.module.as_raw()),
                _ if identifier => return opaque(info.stage, supply),
                Some(inline) => CodeSource::Inline(self.code(inline.p_code.cast(), inline.code_size)),
                None => CodeSource::Missing,
            };
            let mut read = readable(source, info.stage, info.p_name, info.p_specialization_info, info.p_next);
            read.stage.supply = supply;
            read.stage.subgroups.may_vary = info.flags.contains(StageFlags::ALLOW_VARYING_SUBGROUP_SIZE);
            read.stage.subgroups.must_be_full = info.flags.contains(StageFlags::REQUIRE_FULL_SUBGROUPS);
            read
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
        let bytes = BorrowedCode::new(unsafe { raw::items(pointer, readable) });
        self.code.push(bytes);
        Code { hash: bytes.hash, flaw }
    }
}

/// A stage with an identifier or a binary in place of code.
pub(super) fn opaque(kind: vk::ShaderStageFlags, supply: Supply) -> PipelineStage {
    let source = if supply.binary { CodeSource::Binary } else { CodeSource::Identifier };
    PipelineStage {
        source,
        stage: Stage { kind: StageKind(kind.as_raw()), supply, ..Stage::default() },
        name: None,
    }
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
        let required = raw::find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(chain);
        let subgroups =
            Subgroups { required_size: required.map(|it| it.required_subgroup_size), ..Subgroups::default() };
        let stage = Stage {
            kind: StageKind(kind.as_raw()),
            entry: raw::text(entry),
            specialization,
            subgroups,
            ..Stage::default()
        };
        PipelineStage { source, stage, name }
    }
}

/// # Safety
/// Each pointer is null or as long as its count says. The entries may point anywhere.
unsafe fn specialization(info: &vk::SpecializationInfo) -> Specialization {
    let value = |entry: &vk::SpecializationMapEntry| {
        let range = MapEntry::range(entry.offset, entry.size as u64, info.data_size as u64)?;
        let start =
            (!info.p_data.is_null()).then(|| info.p_data.cast::<u8>().wrapping_add(range.start as usize))?;
        // SAFETY: the range is inside the data.
        Some(MapEntry::value_of(unsafe { raw::items(start, entry.size as u32) }))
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
