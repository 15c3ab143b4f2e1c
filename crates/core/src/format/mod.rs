//! Records and tickets as the bytes of a string. `docs/format.md` describes the layout.
//!
//! Any client can write any bytes to a key, so decoding checks every field that later arithmetic
//! relies on. Slots are too many to check, and their books read them defensively instead.

mod brief;
mod cell;
mod frame;
mod record;
mod sections;
mod settings;
pub mod ticket;

pub use crate::bytes::SHORT_LEN;
pub use brief::{Brief, decode_plain};
pub use cell::decode_redis_cell;
pub use frame::{Encoded, MAX_LEN, MIN_LEN, Unreadable};
pub use record::{Stored, decode};
