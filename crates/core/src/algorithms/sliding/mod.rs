//! The sliding window: each unit counts for one window from the moment that it is taken.

pub mod bytes;
mod log;
mod slots;
mod words;

pub use log::{Log, Slide};
pub use words::{SYNTAX, parse};
