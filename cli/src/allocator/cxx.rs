//! C++'s `operator new` and `operator delete`, which `build.rs` also exports to a SPIRV-Tools that is loaded.
//! Until `use_arena` they do what the C++ runtime's own do.

use std::alloc::{Layout, handle_alloc_error};
use std::ffi::c_void;

use super::arena::{self, Arena};

const _: () = assert!(align_of::<u128>() == arena::ALIGNMENT);
static mut MEMORY: [u128; arena::SIZE / size_of::<u128>()] = [0; _];
static mut ARENA: Option<Arena> = None;

unsafe extern "C-unwind" {
    #[link_name = "_ZSt17__throw_bad_allocv"]
    safe fn throw_bad_alloc() -> !;
}

/// It spares a validation a sixth of its time.
///
/// # Safety
/// Only once, and from then on no two threads may run C++ code at the same time.
pub unsafe fn use_arena() {
    // SAFETY: the caller's promise.
    unsafe { ARENA = Some(Arena::new()) }
}

#[unsafe(export_name = "_Znwm")]
extern "C-unwind" fn new(size: usize) -> *mut c_void {
    // SAFETY: threads only read `ARENA` while it is `None`, and after `use_arena` they take turns.
    let Some(arena) = (unsafe { in_use() }) else {
        return allocate_on_heap(size).unwrap_or_else(|| throw_bad_alloc());
    };
    let in_arena = arena.allocate(size).map(|offset| start().wrapping_byte_add(offset));
    // An exception would end a worker without its cause.
    let run_out = || handle_alloc_error(Layout::array::<u8>(size).unwrap_or(Layout::new::<u8>()));
    in_arena.or_else(|| allocate_on_heap(size)).unwrap_or_else(run_out)
}

/// # Safety
/// `object` is null, or came from `new` and is not used again.
#[unsafe(export_name = "_ZdlPv")]
unsafe extern "C" fn delete(object: *mut c_void) {
    let offset = object.addr().wrapping_sub(start().addr());
    // SAFETY: as in `new`, which took from `malloc` whatever is not in the arena.
    unsafe {
        match in_use() {
            Some(arena) if offset < arena::SIZE => arena.free(offset),
            _ => libc::free(object),
        }
    }
}

/// # Safety
/// As for `delete`.
#[unsafe(export_name = "_ZdlPvm")]
unsafe extern "C" fn delete_sized(object: *mut c_void, _: usize) {
    // SAFETY: the caller's promise.
    unsafe { delete(object) }
}

/// # Safety
/// The arena is borrowed by nobody else.
unsafe fn in_use() -> Option<&'static mut Arena> {
    let arena = &raw mut ARENA;
    // SAFETY: the caller's promise. Where there is none, it is only read.
    unsafe { if (*arena).is_some() { (*arena).as_mut() } else { None } }
}

fn start() -> *mut c_void {
    (&raw mut MEMORY).cast()
}

fn allocate_on_heap(size: usize) -> Option<*mut c_void> {
    // SAFETY: it takes only a number.
    Some(unsafe { libc::malloc(size.max(1)) }).filter(|it| !it.is_null())
}
