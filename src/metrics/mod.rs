//! What this node has decided since the module was loaded.

mod counters;
mod eviction;
mod top;
#[cfg(test)]
mod top_tests;

pub use counters::{Counters, Metrics, Source};
