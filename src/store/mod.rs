//! Records in keys. A write is first planned and then committed, so that a command can decide on
//! all of its keys before it changes any.

mod load;
mod write;

pub use load::{WrongType, load, load_redis_cell, open};
pub use write::{Plan, Writer};
