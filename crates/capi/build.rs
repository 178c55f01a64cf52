//! Names the library on Linux, and keeps it loaded.

use std::env;

fn main() {
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // A checker's threads end a moment after it is freed, which may be after `dlclose`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libspvguard.so,-z,nodelete");
    }
}
