//! The choice between the formats. A record is stored in format 1 whenever that can hold it.

use super::frame::{self, BRIEF, Encoded, Unreadable};
use super::{brief, sections};
use crate::algorithms::Viewed;
use crate::bytes::Output;
use crate::policy::{Any, Plain, Record, Shape};
use crate::units::Now;

/// A shape of record that can be stored.
pub trait Stored<'a>: Shape<'a> + Sized {
    /// `stored` is the value that the record came from.
    fn encode(record: &Record<'a, Self>, stored: &[u8], now: Now, out: &mut Output) -> Encoded;
}

impl<'a, M: Viewed<'a>> Stored<'a> for Plain<M> {
    #[inline(always)]
    fn encode(record: &Record<'a, Self>, stored: &[u8], now: Now, out: &mut Output) -> Encoded {
        brief::write(record, stored, now, out)
    }
}

impl<'a> Stored<'a> for Any {
    #[inline(never)]
    fn encode(record: &Record<'a, Self>, stored: &[u8], now: Now, out: &mut Output) -> Encoded {
        if brief::holds(record) {
            brief::write(record, stored, now, out)
        } else {
            sections::write(record, stored, now, out)
        }
    }
}

/// Fills in an empty `record`, as of `now`.
pub fn decode<'a>(
    value: &'a [u8],
    now: Now,
    record: &mut Record<'a, Any>,
) -> Result<(), Unreadable> {
    match frame::open(value)? {
        (BRIEF, bytes) => brief::read(bytes, now, record)?,
        (_, bytes) => sections::read(bytes, record)?,
    }
    record.advance(now);
    Ok(())
}
