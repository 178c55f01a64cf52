//! The program's memory comes from mimalloc.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// C++'s `operator new` and `operator delete`, which `build.rs` also exports to a SPIRV-Tools that is loaded.
/// A validation makes ten small objects for each instruction.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub mod cxx {
    use std::alloc::{Layout, handle_alloc_error};
    use std::ffi::c_void;
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    static USES_MIMALLOC: AtomicBool = AtomicBool::new(false);

    unsafe extern "C" {
        safe fn mi_malloc(size: usize) -> *mut c_void;
        safe fn mi_is_in_heap_region(object: *const c_void) -> bool;
        fn mi_free(object: *mut c_void);
    }

    /// Only a worker calls this. A driver in a replay must get `malloc`, as it does in a game.
    pub fn use_mimalloc() {
        USES_MIMALLOC.store(true, Relaxed);
    }

    #[unsafe(export_name = "_Znwm")]
    extern "C" fn new(size: usize) -> *mut c_void {
        let object = if USES_MIMALLOC.load(Relaxed) {
            mi_malloc(size)
        } else {
            // SAFETY: `malloc` takes only a number.
            unsafe { libc::malloc(size.max(1)) }
        };
        // An exception would end the process without its cause.
        if object.is_null() {
            handle_alloc_error(Layout::array::<u8>(size).unwrap_or(Layout::new::<u8>()))
        } else {
            object
        }
    }

    /// # Safety
    /// `object` is null, or came from `new` and is not used again.
    #[unsafe(export_name = "_ZdlPv")]
    unsafe extern "C" fn delete(object: *mut c_void) {
        // SAFETY: the caller's promise, and each allocator gets its own objects back.
        unsafe { if mi_is_in_heap_region(object) { mi_free(object) } else { libc::free(object) } }
    }

    /// # Safety
    /// As for `delete`.
    #[unsafe(export_name = "_ZdlPvm")]
    unsafe extern "C" fn delete_sized(object: *mut c_void, _: usize) {
        // SAFETY: the caller's promise.
        unsafe { delete(object) }
    }
}
