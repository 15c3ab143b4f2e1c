//! Named rules.

mod named;
#[cfg(test)]
mod tests;

pub use named::{NamedRule, RuleTable};
