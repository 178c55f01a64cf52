//! Linux.

mod child;
mod crash;
mod files;
mod fork;
mod job;
mod limits;
mod process;
mod threads;
mod user;
mod watch;

use std::io;

pub use child::*;
pub use crash::*;
pub use files::*;
pub use fork::*;
pub(crate) use job::Job;
pub use limits::*;
pub use process::*;
pub use std::os::unix::net::UnixStream as Stream;
pub use threads::*;
pub use user::*;
pub use watch::*;

/// For the calls that return -1 and set `errno`.
fn checked<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}
