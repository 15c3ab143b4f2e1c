//! The choice between the formats. A record is stored in format 1 whenever that can hold it.

use super::frame::{self, BRIEF, Encoded, Unreadable};
use super::{brief, sections};
use crate::bytes::Output;
use crate::policy::{ALL, PLAIN, Record};
use crate::units::Now;

/// The record as of `now`, if it is a plain one.
#[inline(always)]
pub fn decode_plain(value: &[u8], now: Now) -> Option<Record<'_, PLAIN>> {
    let (BRIEF, bytes) = frame::open(value).ok()? else {
        return None;
    };
    if !brief::is_plain(bytes) {
        return None;
    }
    let mut record = Record::new();
    brief::read(bytes, now, &mut record).ok()?;
    record.advance(now);
    Some(record)
}

/// Fills in an empty `record`, as of `now`. Returning one would copy 2.5 kB.
#[inline(never)]
pub fn decode<'a>(
    value: &'a [u8],
    now: Now,
    record: &mut Record<'a, ALL>,
) -> Result<(), Unreadable> {
    match frame::open(value)? {
        (BRIEF, bytes) => brief::read(bytes, now, record)?,
        (_, bytes) => sections::read(bytes, record)?,
    }
    record.advance(now);
    Ok(())
}

/// `stored` is the value that the record came from.
#[inline(always)]
pub fn encode_plain(record: &Record<PLAIN>, stored: &[u8], now: Now, out: &mut Output) -> Encoded {
    brief::write(record, stored, now, out)
}

#[inline(never)]
pub fn encode(record: &Record<ALL>, stored: &[u8], now: Now, out: &mut Output) -> Encoded {
    if brief::holds(record) {
        brief::write(record, stored, now, out)
    } else {
        sections::write(record, stored, now, out)
    }
}
