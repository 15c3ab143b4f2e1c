//! The decisions of redis-rl: no Redis, no clock, no unsafe code.

pub mod format;
pub mod grammar;
pub mod limiter;

#[cfg(test)]
mod tests;

pub use format::{Standing, standing};
pub use limiter::{Kind, Now, Rule, RuleScale, Span};
