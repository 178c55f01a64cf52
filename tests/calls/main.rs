//! The model of a call: its forms, and the pointers that it must not follow.

mod archives;
mod ignored;
mod layouts;
mod round_trip;
