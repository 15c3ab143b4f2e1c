//! The token bucket and the leaky queue, which are one level seen from two sides: what is missing
//! from the bucket is what stands in the queue.

pub mod bytes;
mod division;
mod drag;
mod draught;
mod flow;
mod guests;
mod level;
mod warmth;
mod words;

pub use draught::Draught;
pub use flow::{Flow, Style};
pub use level::Bucket;
pub use words::{SYNTAX, parse};
