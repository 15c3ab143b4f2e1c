//! A circuit breaker, which tickets report to.

pub mod bytes;
mod circuit;
mod results;
mod words;

pub use circuit::{Breaker, BreakerState, Pass};
pub use words::{SYNTAX, Trip, parse};
