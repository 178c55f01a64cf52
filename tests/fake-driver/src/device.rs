//! The device's commands.

use std::env;
use std::ffi::CStr;
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;

use crate::{dispatchable, succeed};

static SEEN: LazyLock<File> = LazyLock::new(|| {
    File::options().create(true).append(true).open(env::var_os("FAKE_SEEN").unwrap()).unwrap()
});

pub fn note(line: &str) {
    (&*SEEN).write_all(format!("{line}\n").as_bytes()).unwrap();
}

pub fn command(name: &str) -> Option<*const ()> {
    Some(match name {
        "CreateShaderModule" => create_module as _,
        "CreatePipelineLayout"
        | "CreateRenderPass"
        | "CreateRenderPass2"
        | "CreateDescriptorSetLayout"
        | "CreateSemaphore"
        | "CreateSampler"
        | "CreateSamplerYcbcrConversion" => create_object as _,
        "GetDescriptorSetLayoutSupport" => support_layout as _,
        "GetDeviceQueue" => queue as _,
        "GetShaderModuleIdentifierEXT" => identify_module as _,
        "GetShaderModuleCreateInfoIdentifierEXT" => identify_code as _,
        "GetPipelineKeyKHR" => pipeline_key as _,
        "CreateComputePipelines" => create_compute as _,
        "CreateGraphicsPipelines" => create_graphics as _,
        "CreateRayTracingPipelinesNV" => create_pipelines as _,
        "CreateRayTracingPipelinesKHR" | "CreateDataGraphPipelinesARM" => create_ray_tracing as _,
        "CreateShadersEXT" => create_shaders as _,
        "CreatePipelineBinariesKHR"
        | "GetDescriptorSetLayoutSizeEXT"
        | "GetDeferredOperationResultKHR"
        | "DebugMarkerSetObjectNameEXT" => succeed as _,
        _ if name.starts_with("Destroy") && !name.contains("Debug") && !name.contains("Surface") => {
            succeed as _
        }
        _ => return None,
    })
}

unsafe fn make(outputs: *mut u64, count: u32) -> vk::Result {
    static LAST: AtomicU64 = AtomicU64::new(1);
    // SAFETY: the caller has room for that many.
    (0..count as usize).for_each(|index| unsafe { outputs.add(index).write(LAST.fetch_add(1, Relaxed)) });
    succeed()
}

pub unsafe extern "system" fn create_object(_: usize, _: usize, _: usize, output: *mut u64) -> vk::Result {
    // SAFETY: valid usage.
    unsafe { make(output, 1) }
}

extern "system" fn support_layout(_: usize, _: usize, answer: &mut vk::DescriptorSetLayoutSupport) {
    answer.supported = vk::TRUE;
}

extern "system" fn queue(_: usize, _: u32, _: u32, queue: &mut vk::Queue) {
    *queue = dispatchable();
}

/// The handle is the hash, so that equal modules share one, as the specification allows.
unsafe extern "system" fn create_module(
    _: usize,
    info: &vk::ShaderModuleCreateInfo,
    _: usize,
    output: &mut u64,
) -> vk::Result {
    let size = if info.code_size < 1 << 26 { info.code_size } else { 0 };
    // SAFETY: code that is there has that size.
    let code = unsafe { std::ptr::slice_from_raw_parts(info.p_code.cast::<u8>(), size).as_ref() };
    let code = code.unwrap_or_default();
    if code.len() < 1024 && code.windows(6).any(|it| it == b"refuse") {
        return vk::Result::ERROR_OUT_OF_HOST_MEMORY;
    }
    *output = xxhash_rust::xxh3::xxh3_64(code);
    note(&format!("{output:016x}"));
    succeed()
}

/// The identifier is the hash too.
extern "system" fn identify_module(_: usize, module: u64, output: &mut vk::ShaderModuleIdentifierEXT) {
    *output = output.identifier(&module.to_be_bytes());
}

unsafe extern "system" fn identify_code(
    _: usize,
    info: &vk::ShaderModuleCreateInfo,
    output: &mut vk::ShaderModuleIdentifierEXT,
) {
    let mut module = 0;
    // SAFETY: valid usage.
    _ = unsafe { create_module(0, info, 0, &mut module) };
    identify_module(0, module, output);
}

/// The output is a `VkPipelineBinaryKeyKHR`.
extern "system" fn pipeline_key(_: usize, _: usize, output: &mut [u32; 14]) -> vk::Result {
    output[4..7].copy_from_slice(&[8, 1, 2]);
    succeed()
}

unsafe fn note_identifier(stage: &vk::PipelineShaderStageCreateInfo) {
    // SAFETY: valid usage. No more than the type is read of another structure.
    unsafe {
        let chained = stage.p_next.cast::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT>();
        if stage.module == vk::ShaderModule::null()
            && !chained.is_null()
            && (*chained).s_type == vk::StructureType::PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT
            && (*chained).identifier_size == 8
        {
            note(&format!("identifier {:016x}", u64::from_be_bytes(*(*chained).p_identifier.cast())));
        }
    }
}

unsafe extern "system" fn create_compute(
    _: usize,
    _: u64,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    _: usize,
    outputs: *mut u64,
) -> vk::Result {
    let mut result = succeed();
    for index in 0..count as usize {
        // SAFETY: valid usage, but for a null name.
        unsafe {
            _ = make(outputs.add(index), 1);
            note_identifier(&(*infos.add(index)).stage);
            match Some((*infos.add(index)).stage.p_name)
                .filter(|it| !it.is_null())
                .map(|it| CStr::from_ptr(it).to_bytes())
            {
                Some(b"crash") => std::process::abort(),
                Some(b"exit") => std::process::exit(1),
                Some(b"hang") => {
                    note("hanging");
                    std::thread::sleep(std::time::Duration::MAX);
                }
                Some(b"fail") => (*outputs.add(index), result) = (0, vk::Result::ERROR_UNKNOWN),
                _ => {}
            }
            let returns_early =
                (*infos.add(index)).flags.contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE);
            if returns_early && *outputs.add(index) == 0 {
                outputs.add(index).write_bytes(0, count as usize - index);
                break;
            }
        }
    }
    result
}

unsafe extern "system" fn create_graphics(
    _: usize,
    _: u64,
    count: u32,
    first: &vk::GraphicsPipelineCreateInfo,
    _: usize,
    outputs: *mut u64,
) -> vk::Result {
    if first.subpass == u32::MAX {
        std::process::abort();
    }
    // SAFETY: valid usage.
    unsafe { make(outputs, count) }
}

unsafe extern "system" fn create_pipelines(
    _: usize,
    _: u64,
    count: u32,
    _: usize,
    _: usize,
    outputs: *mut u64,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe { make(outputs, count) }
}

unsafe extern "system" fn create_ray_tracing(
    _: usize,
    operation: u64,
    _: u64,
    count: u32,
    _: usize,
    _: usize,
    outputs: *mut u64,
) -> vk::Result {
    // SAFETY: valid usage.
    if operation == 0 { unsafe { make(outputs, count) } } else { vk::Result::OPERATION_DEFERRED_KHR }
}

unsafe extern "system" fn create_shaders(
    _: usize,
    count: u32,
    _: usize,
    _: usize,
    outputs: *mut u64,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe { make(outputs, count) }
}
