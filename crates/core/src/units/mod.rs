//! Counts, times and rates, and how large each may be.

mod rate;
mod time;

pub use rate::Rate;
pub use time::{Length, Millis, Moment, Now, Span, SteadyClock};

/// The largest limit, capacity or cost.
pub const MAX_COUNT: u64 = 1_000_000_000_000_000;

/// Debt stops growing here, which keeps every sum and product inside its integer type.
pub const MAX_USAGE: u64 = 1000 * MAX_COUNT;
