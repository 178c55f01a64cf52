//! What happens when the program exits. The library is never unloaded earlier.

use spvguard_run::recorder::Recorder;

use crate::panics::contained;

extern "C" fn at_exit() {
    contained(|| Recorder::current().map(Recorder::exit));
}

/// Runs after the program's own exit handlers, which may still use Vulkan.
#[cfg(unix)]
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;

/// SPIRV-Tools has statics with destructors, which `exit` would run under our checking threads.
/// The linker sends their registration here, and they are never destroyed.
#[cfg(all(unix, feature = "validator"))]
#[unsafe(no_mangle)]
extern "C" fn __wrap___cxa_atexit(_destructor: usize, _object: usize, _library: usize) -> std::ffi::c_int {
    0
}

#[cfg(all(unix, feature = "validator"))]
std::arch::global_asm!(".hidden __wrap___cxa_atexit");

#[cfg(windows)]
#[unsafe(no_mangle)]
extern "system" fn DllMain(_library: usize, reason: u32, _reserved: usize) -> std::ffi::c_int {
    const PROCESS_DETACH: u32 = 0;
    const PROCESS_ATTACH: u32 = 1;
    match reason {
        PROCESS_ATTACH => _ = spvguard_os::pin_library(),
        PROCESS_DETACH => at_exit(),
        _ => {}
    }
    true.into()
}
