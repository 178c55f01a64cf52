//! A real driver whose device is lost after some frames.
//!
//! With `FAKE_REFUSE` it refuses the first compute pipeline, and with `FAKE_NO_STORES` it lacks `fragmentStoresAndAtomics`.
//! With `FAKE_NEEDS_FORMATS` no format can be accessed without its name in the shader.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use libloading::Library;

type Lookup = unsafe extern "system" fn(usize, *const c_char) -> *const ();

const GOOD_WAITS: usize = 9;

pub struct Real(Library);

// SAFETY: the test names a Vulkan driver.
pub static REAL: LazyLock<Option<Real>> =
    LazyLock::new(|| Some(Real(unsafe { Library::new(std::env::var_os("FAKE_FORWARD")?) }.unwrap())));
static DEVICE_LOOKUP: AtomicUsize = AtomicUsize::new(0);
static WAIT: AtomicUsize = AtomicUsize::new(0);
static CREATE: AtomicUsize = AtomicUsize::new(0);
static FEATURES: AtomicUsize = AtomicUsize::new(0);
static FORMATS: AtomicUsize = AtomicUsize::new(0);

impl Real {
    pub fn negotiate(&self, version: &mut u32) -> vk::Result {
        // SAFETY: that is the type of the function.
        unsafe {
            self.0.get::<extern "system" fn(&mut u32) -> vk::Result>(
                b"vk_icdNegotiateLoaderICDInterfaceVersion",
            )
        }
        .unwrap()(version)
    }

    pub unsafe fn lookup(&self, instance: usize, name: *const c_char) -> *const () {
        // SAFETY: that is the type of the function, and the arguments are the loader's.
        unsafe { wrapped(name, self.0.get::<Lookup>(b"vk_icdGetInstanceProcAddr").unwrap()(instance, name)) }
    }
}

unsafe fn wrapped(name: *const c_char, real: *const ()) -> *const () {
    // SAFETY: the loader passes a C string.
    let (kept, own) = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"vkGetDeviceProcAddr" if !real.is_null() => (&DEVICE_LOOKUP, device_lookup as _),
        b"vkWaitForFences" if !real.is_null() => (&WAIT, wait as _),
        b"vkCreateComputePipelines" if !real.is_null() && std::env::var_os("FAKE_REFUSE").is_some() => {
            (&CREATE, create as _)
        }
        b"vkGetPhysicalDeviceFeatures" if std::env::var_os("FAKE_NO_STORES").is_some() => {
            (&FEATURES, features as _)
        }
        b"vkGetPhysicalDeviceFormatProperties2" if std::env::var_os("FAKE_NEEDS_FORMATS").is_some() => {
            (&FORMATS, formats as _)
        }
        _ => return real,
    };
    kept.store(real as usize, Relaxed);
    own
}

unsafe extern "system" fn device_lookup(device: usize, name: *const c_char) -> *const () {
    // SAFETY: it is the real driver's function of that type.
    unsafe { wrapped(name, transmute::<usize, Lookup>(DEVICE_LOOKUP.load(Relaxed))(device, name)) }
}

unsafe extern "system" fn wait(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    time: u64,
) -> vk::Result {
    static WAITS: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: it is the real driver's function of that type.
    let result = unsafe {
        transmute::<usize, vk::PFN_vkWaitForFences>(WAIT.load(Relaxed))(device, count, fences, all, time)
    };
    if WAITS.fetch_add(1, Relaxed) < GOOD_WAITS { result } else { vk::Result::ERROR_DEVICE_LOST }
}

unsafe extern "system" fn create(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    outputs: *mut vk::Pipeline,
) -> vk::Result {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    if CALLS.fetch_add(1, Relaxed) == 0 {
        return vk::Result::ERROR_UNKNOWN;
    }
    // SAFETY: it is the real driver's function of that type.
    unsafe {
        transmute::<usize, vk::PFN_vkCreateComputePipelines>(CREATE.load(Relaxed))(
            device, cache, count, infos, allocator, outputs,
        )
    }
}

unsafe extern "system" fn features(gpu: vk::PhysicalDevice, features: *mut vk::PhysicalDeviceFeatures) {
    // SAFETY: it is the real driver's function of that type, which fills the structure.
    unsafe {
        transmute::<usize, vk::PFN_vkGetPhysicalDeviceFeatures>(FEATURES.load(Relaxed))(gpu, features);
        (*features).fragment_stores_and_atomics = vk::FALSE;
    }
}

unsafe extern "system" fn formats(
    gpu: vk::PhysicalDevice,
    format: vk::Format,
    properties: *mut vk::FormatProperties2,
) {
    let formatless = vk::FormatFeatureFlags2::STORAGE_READ_WITHOUT_FORMAT
        | vk::FormatFeatureFlags2::STORAGE_WRITE_WITHOUT_FORMAT;
    // SAFETY: it is the real driver's function of that type, and the chain is the caller's to be filled.
    unsafe {
        transmute::<usize, vk::PFN_vkGetPhysicalDeviceFormatProperties2>(FORMATS.load(Relaxed))(
            gpu, format, properties,
        );
        if let Some(all) = spvguard_calls::capture::raw::all_of::<vk::FormatProperties3>(
            (*properties).p_next,
            vk::StructureType::FORMAT_PROPERTIES_3,
        )
        .next()
        {
            (*all.cast_mut()).optimal_tiling_features &= !formatless;
            (*all.cast_mut()).buffer_features &= !formatless;
        }
    }
}
