//! The fixed window: a count that is forgotten all at once.

pub mod bytes;
mod calendar;
mod period;
mod window;
mod words;
mod zone;

pub use period::Period;
pub use window::Window;
pub use words::{SYNTAX, parse};
