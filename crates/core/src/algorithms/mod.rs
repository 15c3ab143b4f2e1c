//! One folder for each algorithm: its words, its books and its bytes.

mod any;
pub mod breaker;
pub mod bucket;
pub mod concurrent;
pub mod fixed;
mod meter;
pub mod sliding;
mod view;

pub use any::{Algorithm, AnyMeter, Kind};
pub use breaker::BreakerState;
pub use meter::{Meter, Slowdown, Verdict};
pub use view::{View, ViewMut, Viewed};
