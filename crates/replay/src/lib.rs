//! Hands calls to a real driver, which compiles them and runs nothing.
//!
//! [`Machine`] knows each [`Gpu`] that can be named, real or absent. A [`Driver`] is one of them in a `child` process,
//! and gives an [`Attempt`] for each call. [`fit`] adapts a call to that GPU or says why it cannot be, and [`MadeUp`] is
//! a call for a module that has none.

mod attempt;
mod child;
mod condition;
mod driver;
mod fit;
mod frames;
mod generated;
mod gpus;
mod local;
mod made_up;
mod protocol;

pub use attempt::{Attempt, Executable, Outcome};
pub use child::serve_as_driver;
pub use driver::{Driver, DriverOptions};
pub use fit::{fit, not_enabled};
pub use frames::Frame;
pub use gpus::{Gpu, LOCAL, Machine, VENDORS, Vendor};
pub use local::Local;
pub use made_up::MadeUp;

type Result<T> = std::result::Result<T, String>;
