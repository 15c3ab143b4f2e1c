//! The decisions. Pure: no server, no clock, no floats.

mod batch;
mod bucket;
mod calendar;
mod fixed;
mod policy;
mod rate;
mod record;
mod rule;
mod scale;
mod sliding;
mod slots;
mod time;
mod usage;

pub use batch::take;
pub use bucket::{Bucket, Flow, Style};
pub use calendar::{Length, Period};
pub use fixed::Window;
pub use policy::{Answer, Limiter, OnOtherAlgorithm, Outcome};
pub use rate::Rate;
pub use record::{Lifetime, Override, Record};
pub use rule::{Algorithm, Kind, Rule};
pub use scale::{Report, RuleScale, Scale};
pub use sliding::{Log, LogHeader};
pub use slots::{Slots, Widths};
pub use time::{DAY_MS, Now, Span};
pub use usage::{Meter, Usage};

/// The largest limit, capacity or cost.
pub const MAX_COUNT: u64 = 1_000_000_000_000_000;

/// Debt stops growing here, which keeps every sum and product inside its integer type.
pub const MAX_USAGE: u64 = 1000 * MAX_COUNT;

/// The longest duration: ten calendar years with three leap days.
pub const MAX_DURATION_MS: i64 = 3653 * DAY_MS;

/// The longest time in a reply: the largest integer that every client's numbers hold exactly.
pub const MAX_REPORTED_MS: i64 = (1 << 53) - 1;
