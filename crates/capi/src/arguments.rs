//! The header's structs, and how they become the checker's input.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use spvguard_calls::MAX_CODE_SIZE;
use spvguard_checker::{Pipeline, Stage, StageKind};

use crate::Result;

/// Far above any real pipeline's, so that a count of garbage is refused before anything is read.
const MOST_ITEMS: usize = 1 << 20;

#[repr(C)]
struct RawConstant {
    id: u32,
    value: *const c_void,
    size: usize,
}

#[repr(C)]
pub struct RawStage {
    stage: u32,
    code: *const c_void,
    code_size: usize,
    entry_point: *const c_char,
    constants: *const RawConstant,
    constant_count: usize,
    flags: u32,
    required_subgroup_size: u32,
}

#[repr(C)]
struct RawBinding {
    set: u32,
    binding: u32,
    kind: i32,
    count: u32,
    stages: u32,
}

#[repr(C)]
struct RawPushRange {
    stages: u32,
    offset: u32,
    size: u32,
}

#[repr(C)]
struct RawAttribute {
    location: u32,
    format: i32,
}

#[repr(C)]
pub struct RawPipeline {
    stages: *const RawStage,
    stage_count: usize,
    bindings: *const RawBinding,
    binding_count: usize,
    push_ranges: *const RawPushRange,
    push_range_count: usize,
    attributes: *const RawAttribute,
    attribute_count: usize,
    topology: *const i32,
}

impl RawStage {
    /// # Safety
    /// The header's contract.
    pub unsafe fn read(&self) -> Result<Stage> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut stage =
                Stage::new(StageKind(self.stage), code(self.code, self.code_size)?).flags(self.flags);
            if let Some(name) = text(self.entry_point, "entry_point")? {
                stage = stage.entry_point(name);
            }
            for constant in items(self.constants, self.constant_count, "constants")? {
                stage = stage.constant_bytes(
                    constant.id,
                    items(constant.value.cast(), constant.size, "a constant's value")?,
                );
            }
            Ok(if self.required_subgroup_size == 0 {
                stage
            } else {
                stage.required_subgroup_size(self.required_subgroup_size)
            })
        }
    }
}

impl RawPipeline {
    /// # Safety
    /// The header's contract.
    pub unsafe fn read(&self) -> Result<Pipeline> {
        if self.stage_count == 0 {
            return Err("the pipeline has no stage".into());
        }
        // SAFETY: the caller's promise.
        unsafe {
            let stages = items(self.stages, self.stage_count, "stages")?.iter().map(|stage| stage.read());
            let mut pipeline = Pipeline::new(stages.collect::<Result<Vec<_>>>()?);
            for it in items(self.bindings, self.binding_count, "bindings")? {
                if it.set > Pipeline::LAST_SET {
                    return Err(format!("set {} is over {}", it.set, Pipeline::LAST_SET).into());
                }
                pipeline = pipeline.binding(it.set, it.binding, it.kind, it.count, it.stages);
            }
            for it in items(self.push_ranges, self.push_range_count, "push_ranges")? {
                pipeline = pipeline.push_constants(it.stages, it.offset, it.size);
            }
            for it in items(self.attributes, self.attribute_count, "attributes")? {
                pipeline = pipeline.vertex_attribute(it.location, it.format);
            }
            let topology = items(self.topology, usize::from(!self.topology.is_null()), "topology")?;
            Ok(topology.iter().fold(pipeline, |pipeline, topology| pipeline.topology(*topology)))
        }
    }
}

/// # Safety
/// `pointer` is null or has `count` items.
pub unsafe fn items<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(format!("{name} is null").into()),
        _ if !pointer.is_aligned() => Err(format!("{name} is not aligned").into()),
        _ if count > MOST_ITEMS => {
            Err(format!("{name} has {count} items, and the limit is {MOST_ITEMS}").into())
        }
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { slice::from_raw_parts(pointer, count) }),
    }
}

/// # Safety
/// `pointer` is null or has `size` bytes.
pub unsafe fn code<'a>(pointer: *const c_void, size: usize) -> Result<&'a [u8]> {
    if pointer.is_null() {
        Err("code is null".into())
    } else if size as u64 > MAX_CODE_SIZE {
        Err(format!("code_size is {size}, and the limit is {} MiB", MAX_CODE_SIZE >> 20).into())
    } else {
        // SAFETY: the caller's promise.
        Ok(unsafe { slice::from_raw_parts(pointer.cast(), size) })
    }
}

/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    Ok(text.transpose().map_err(|_| format!("{name} is not UTF-8"))?)
}
