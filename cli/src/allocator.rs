//! mimalloc. It replaces `malloc` too, in which SPIRV-Tools otherwise spends a fifth of a check.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The linker sends our calls of `mmap` here. Mesa's shims stand in for that function, and those of 25.0 allocate
/// before they can serve it, which would take `malloc` round in a circle.
///
/// # Safety
/// As for `mmap`.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_mmap(
    at: usize,
    size: usize,
    protection: i32,
    flags: i32,
    file: i32,
    offset: i64,
) -> i64 {
    let [protection, flags, file] = [protection, flags, file].map(i64::from);
    // SAFETY: the caller's promise. On failure it gives -1 and sets `errno`, as `mmap` does.
    unsafe { libc::syscall(libc::SYS_mmap, at, size, protection, flags, file, offset) }
}
