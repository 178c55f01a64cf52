//! What happens when the program exits.

use spvguard_record::recorder::Recorder;

use crate::guard::contained;

/// Runs after the program's own exit handlers, which may still use Vulkan. The library is never unloaded earlier.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;

extern "C" fn at_exit() {
    contained(|| Recorder::current().map(Recorder::exit));
}

/// SPIRV-Tools has statics with destructors, which `exit` would run under our checking threads.
/// The linker sends their registration here, and they are never destroyed.
#[cfg(feature = "validator")]
#[unsafe(no_mangle)]
extern "C" fn __wrap___cxa_atexit(_destructor: usize, _object: usize, _library: usize) -> std::ffi::c_int {
    0
}

#[cfg(feature = "validator")]
std::arch::global_asm!(".hidden __wrap___cxa_atexit");
