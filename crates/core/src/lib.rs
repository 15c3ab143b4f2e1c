//! The decisions of redis-rl: no Redis, no clock, no unsafe code. `docs/architecture.md` is the map.
//!
//! A [`Transaction`] runs one command over a [`Store`]. Redis is one store, and [`Memory`] another.

mod algorithms;
mod bytes;
mod format;
pub mod grammar;
mod policy;
pub mod rule;
mod transaction;
mod units;

#[cfg(any(test, feature = "checks"))]
pub mod checks;
#[cfg(test)]
mod tests;

pub use algorithms::{BreakerState, Kind};
pub use format::{MAX_LEN, MIN_LEN, SHORT_LEN};
pub use policy::{
    Answer, BookSummary, Decision, Ending, Fault, Limit, Origin, Outcome, Report, RuleScale,
    Standing, Summary,
};
pub use rule::Rule;
pub use transaction::{
    Action, Deadline, Held, MAX_EACH, MAX_KEYS, Memory, MemoryKeys, Patches, Refusal, Source,
    Store, Taken, Transaction, Workspace, Write, standing,
};
pub use units::{MAX_COUNT, Millis, Moment, Now, Rate, Span};
