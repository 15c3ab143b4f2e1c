//! What users type, turned into validated values.

mod decimal;
mod invalid;
mod names;
mod parse;
mod reader;
mod table;
pub mod value;
mod words;
mod zones;

pub use invalid::{Invalid, quoted};
pub use parse::{MAX_RULE_LEN, parse_call};
pub use reader::RuleReader;
pub use table::{Resolved, RuleTable};
pub use words::{is, single_spaced};
