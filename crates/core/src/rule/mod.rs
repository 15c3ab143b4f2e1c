//! Rules: validated limits, and reading them from words.

mod calls;
mod parse;
mod part;
mod reader;

pub use calls::CallReader;
pub use parse::{MAX_RULE_LEN, kind_named};
pub use part::{Bans, Part, Rule};
pub use reader::{Recalled, RuleReader};
