//! Makes the library a good guest on Linux.

use std::env;

fn main() {
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The loader unloads a layer with its last instance, while our threads and handlers live on.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
        if env::var_os("CARGO_FEATURE_VALIDATOR").is_some() {
            println!("cargo::rustc-cdylib-link-arg=-Wl,--wrap=__cxa_atexit");
        }
    }
}
