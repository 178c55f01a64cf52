//! `spvguard_result`.

use std::ffi::{CString, c_char, c_int};
use std::fmt::Display;

use spvguard_calls::text::Printable;
use spvguard_checker::Findings;

const PASSED: c_int = 0;
const FAULTY: c_int = 1;
const NOT_CHECKED: c_int = 2;

#[repr(C)]
pub struct RawResult {
    status: c_int,
    text: *const c_char,
    json: *const c_char,
    /// What the two point to. C sees nothing from here on.
    owned: [CString; 2],
}

impl RawResult {
    pub fn of_findings(findings: &Findings) -> *mut Self {
        let status = match () {
            () if findings.has_error() => FAULTY,
            () if findings.passed() => PASSED,
            () => NOT_CHECKED,
        };
        Self::boxed(status, findings.to_string(), findings.to_json())
    }

    pub fn of_failure(why: &impl Display) -> *mut Self {
        Self::boxed(NOT_CHECKED, format!("spvguard: {}\n", Printable(why)), "[]".into())
    }

    fn boxed(status: c_int, text: String, json: String) -> *mut Self {
        // Both spell a NUL out.
        let owned = [text, json].map(|it| CString::new(it).unwrap_or_default());
        Box::into_raw(Box::new(Self { status, text: owned[0].as_ptr(), json: owned[1].as_ptr(), owned }))
    }
}
