//! What users type, turned into validated values.

mod decimal;
mod invalid;
mod names;
mod parse;
mod reader;
pub mod value;
mod words;
mod zones;

pub use invalid::{Invalid, quoted};
pub use names::{MAX_NAME_LEN, NameMap};
pub use parse::{MAX_RULE_LEN, kind_named, parse_call};
pub use reader::RuleReader;
pub use words::{is, single_spaced, with_plain_spaces};
