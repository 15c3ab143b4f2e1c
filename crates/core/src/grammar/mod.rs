//! What users type, turned into validated values.

mod decimal;
mod duration;
mod invalid;
mod names;
mod options;
pub mod syntax;
pub mod value;
mod words;

pub use invalid::{Invalid, quoted};
pub use names::{MAX_NAME_LEN, NameMap};
pub use options::Options;
pub use words::{Words, is, single_spaced, with_plain_spaces};
