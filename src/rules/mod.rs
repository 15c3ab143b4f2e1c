//! Named rules: their text, the book of stored ones, and the table of those in force. No server.

mod book;
#[cfg(test)]
mod book_tests;
mod definition;
mod frames;
mod named;
mod text;
#[cfg(test)]
mod text_tests;

pub use book::Book;
pub use definition::Definition;
pub use frames::{Action, Change, Edit, Entry, Frame, Scaling, Stamp, Unreadable, Value};
pub use named::{NamedRule, RuleTable};
pub use text::parse;
