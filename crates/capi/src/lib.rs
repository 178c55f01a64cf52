//! [`Checker`] for C. `include/spvguard.h` declares and describes what is here.
//!
//! Each function is `unsafe` under the header's contract: a pointer is null, or has what the header says.
#![allow(clippy::missing_safety_doc, reason = "the header has each function's contract")]

mod arguments;
mod result;

use std::ffi::{c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::{env, ptr};

use spvguard_checker::{Checker, Device, Findings};
use spvguard_os as os;

use arguments::{RawPipeline, RawStage};
use result::RawResult;

const WORKERS_IF_FOUND: c_int = 0;
const WORKERS: c_int = 1;
const IN_PROCESS: c_int = 2;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// No panic may reach the caller.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("internal error".into()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvguard_checker_new(
    device: *const c_char,
    place: c_int,
    why: *mut *mut RawResult,
) -> *mut Mutex<Checker> {
    // SAFETY: the header's contract.
    let made = contained(|| new_checker(unsafe { arguments::text(device, "device") }?, place));
    // SAFETY: the header's contract.
    if let Some(why) = unsafe { why.as_mut() } {
        *why = made.as_ref().err().map_or(ptr::null_mut(), RawResult::of_failure);
    }
    made.map_or(ptr::null_mut(), |checker| Box::into_raw(Mutex::new(checker).into()))
}

fn new_checker(device: Option<&str>, place: c_int) -> Result<Checker> {
    let device = match device {
        None => Device::default(),
        Some(json) if json.trim_start_matches('\u{feff}').trim_start().starts_with('{') => {
            Device::from_profile(json)?
        }
        Some(name) => Device::named(name)?,
    };
    let with_workers = || -> Result<_> {
        let program = os::find_spvguard(&os::search_path(env::var_os("PATH").as_ref()));
        let program = program.ok_or("the spvguard program is neither with the library nor on PATH")?;
        Ok(Checker::builder(&device).workers(program).build()?)
    };
    match place {
        WORKERS_IF_FOUND => with_workers().or_else(|_| Ok(Checker::new(&device)?)),
        WORKERS => with_workers(),
        IN_PROCESS => Ok(Checker::new(&device)?),
        _ => Err(format!("`where` is {place}, which the header does not list").into()),
    }
}

/// # Safety
/// `checker` is null, or from `spvguard_checker_new` and not freed.
unsafe fn check(
    checker: *const Mutex<Checker>,
    work: impl FnOnce(&mut Checker) -> Result<Findings>,
) -> *mut RawResult {
    let findings = contained(|| {
        // SAFETY: the caller's promise.
        let checker = unsafe { checker.as_ref() }.ok_or("the checker is null")?;
        Ok(RawResult::of_findings(&work(
            &mut *checker.lock().map_err(|_| "an earlier check had an internal error")?,
        )?))
    });
    findings.unwrap_or_else(|why| RawResult::of_failure(&why))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvguard_checker_set(
    checker: *const Mutex<Checker>,
    name: *const c_char,
    value: *const c_char,
) -> *mut RawResult {
    // SAFETY: the header's contract.
    unsafe {
        check(checker, |checker| {
            let name = arguments::text(name, "name")?.ok_or("name is null")?;
            checker.set(name, arguments::text(value, "value")?.ok_or("value is null")?)?;
            Ok(Findings::default())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvguard_check_module(
    checker: *const Mutex<Checker>,
    code: *const c_void,
    code_size: usize,
) -> *mut RawResult {
    // SAFETY: the header's contract.
    unsafe { check(checker, |checker| Ok(checker.check_module(arguments::code(code, code_size)?))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvguard_check_stage(
    checker: *const Mutex<Checker>,
    stage: *const RawStage,
) -> *mut RawResult {
    // SAFETY: the header's contract.
    unsafe {
        check(checker, |checker| Ok(checker.check_stage(&arguments::items(stage, 1, "stage")?[0].read()?)))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvguard_check_pipeline(
    checker: *const Mutex<Checker>,
    pipeline: *const RawPipeline,
) -> *mut RawResult {
    // SAFETY: the header's contract.
    unsafe {
        check(checker, |checker| {
            Ok(checker.check_pipeline(&arguments::items(pipeline, 1, "pipeline")?[0].read()?))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvguard_result_free(result: *mut RawResult) {
    // SAFETY: it is null, or a box of ours that the caller gives up.
    drop((!result.is_null()).then(|| unsafe { Box::from_raw(result) }));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvguard_checker_free(checker: *mut Mutex<Checker>) {
    // SAFETY: it is null, or a box of ours that the caller gives up.
    drop((!checker.is_null()).then(|| unsafe { Box::from_raw(checker) }));
}
