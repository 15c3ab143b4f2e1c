//! A record as the bytes of a string. `docs/format.md` describes the layout.
//!
//! Any client can write any bytes to a key, so decoding checks every field that later arithmetic
//! relies on. A log's slots are too many to check, and the log reads them defensively instead.

mod cell;
mod fields;
mod log;
mod meters;
mod record;

use std::ops::Range;

pub use cell::redis_cell_full_us;
pub use record::{Standing, decode, encode, standing};

const MAGIC: &[u8; 3] = b"\xffRL";
const VERSION: u8 = 1;

/// The length of a record that holds only a ban.
pub const MIN_LEN: usize = 17;
pub const MAX_LEN: usize = 256 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Foreign,
    Damaged,
    Newer { version: u8 },
}

/// How to turn the stored value into the new one. The ranges are of the encoder's buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Replace(Range<usize>),
    /// Overwrites the start of the value and some slots of its log. Either range may be empty.
    Patch {
        head: Range<usize>,
        slots: Range<usize>,
        slots_offset: usize,
    },
}
