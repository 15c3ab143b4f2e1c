//! What this node has decided since the module was loaded.

mod counters;
mod top;

pub use counters::{Counters, Metrics, Source};
