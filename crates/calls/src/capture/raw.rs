//! Arrays, strings and `pNext` chains, as C gives them.

use std::ffi::{CStr, c_char, c_void};

use ash::vk;

/// # Safety
/// `pointer` is null or has `count` items, unless `count` is 0: it may then be anything.
pub unsafe fn items<'a, T>(pointer: *const T, count: u32) -> &'a [T] {
    if count == 0 || pointer.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(pointer, count as usize) }
}

/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

/// # Safety
/// `pointers` is as for `items`, and each as for `text`.
pub unsafe fn texts(pointers: *const *const c_char, count: u32) -> impl Iterator<Item = String> {
    // SAFETY: the caller's promise.
    unsafe { items(pointers, count).iter().filter_map(|pointer| text(*pointer)) }
}

/// Each struct with its type. Of one that we do not know, only `sType` and `pNext` are read.
///
/// # Safety
/// `first` is null or starts a chain, which outlives the iterator.
pub unsafe fn chain(first: *const c_void) -> impl Iterator<Item = (vk::StructureType, *const c_void)> {
    let mut next = first;
    std::iter::from_fn(move || {
        // SAFETY: the caller's promise.
        let header = unsafe { next.cast::<vk::BaseInStructure>().as_ref() }?;
        Some((header.s_type, std::mem::replace(&mut next, header.p_next.cast())))
    })
}

/// # Safety
/// The caller makes the promise that `chain` asks for.
pub unsafe fn all_of<T>(first: *const c_void, kind: vk::StructureType) -> impl Iterator<Item = *const T> {
    // SAFETY: the caller's promise.
    unsafe { chain(first) }.filter(move |it| it.0 == kind).map(|it| it.1.cast())
}

/// # Safety
/// The caller makes the promise that `chain` asks for.
pub unsafe fn find<'a, T: vk::TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    // SAFETY: the caller's promise, and a struct with this type is a `T`.
    unsafe { all_of::<T>(first, T::STRUCTURE_TYPE).next()?.as_ref() }
}
