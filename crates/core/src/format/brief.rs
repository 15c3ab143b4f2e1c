//! Format 1: a byte that lists the contents, and then each of them, with no lengths.

use super::frame::{self, BRIEF, Encoded, Unreadable, tag};
use super::settings;
use crate::algorithms::bucket::Style;
use crate::algorithms::sliding::bytes::Room;
use crate::algorithms::{AnyMeter, Meter, bucket, fixed, sliding};
use crate::bytes::{Fields, Output, Reader, flag};
use crate::policy::{Book, PLAIN, Penalty, Record};
use crate::units::{Moment, Now};

// The contents byte: the algorithm in its low bits, and flags above.
const ALGORITHM_BITS: u8 = 0x07;
const NO_BOOKS: u8 = 0;
const IS_BY_OVERRIDE: u8 = 0x08;
const HAS_BAN: u8 = 0x10;
const HAS_OVERRIDE: u8 = 0x20;
const HAS_SCALE: u8 = 0x40;
const RESERVED: u8 = 0x80;

/// Whether the contents fit a plain record.
#[inline(always)]
pub fn is_plain(bytes: &[u8]) -> bool {
    bytes
        .first()
        .is_some_and(|contents| contents & (HAS_OVERRIDE | HAS_SCALE) == 0)
}

#[inline(always)]
pub fn read<'a, const B: usize>(
    bytes: &'a [u8],
    now: Now,
    record: &mut Record<'a, B>,
) -> Result<(), Unreadable> {
    let mut reader = Reader::new(bytes);
    let contents = reader.byte().ok_or(Unreadable::Damaged)?;
    read_settings(contents, &mut reader, record).ok_or(Unreadable::Damaged)?;
    let meter = match contents & (ALGORITHM_BITS | RESERVED) {
        NO_BOOKS if reader.rest.is_empty() => return Ok(()),
        NO_BOOKS => None,
        tag::FIXED => fixed::bytes::read_brief(&mut reader).map(AnyMeter::Fixed),
        tag::SLIDING => {
            let layout = sliding::bytes::read_header(&mut reader).ok_or(Unreadable::Damaged)?;
            let log = sliding::bytes::read_slots(layout, &mut reader);
            if reader.ran_out {
                return Err(Unreadable::Stray);
            }
            log.map(AnyMeter::Sliding)
        }
        code @ (tag::TOKEN | tag::LEAKY) => {
            let style = if code == tag::TOKEN {
                Style::Token
            } else {
                Style::Leaky
            };
            let is_wide = reader.rest.len() != bucket::bytes::NARROW_LEN;
            bucket::bytes::read_brief(style, is_wide, &mut reader).map(|mut bucket| {
                bucket.is_unclaimed = record.scale.is_some();
                AnyMeter::Bucket(bucket)
            })
        }
        _ => return Err(Unreadable::Newer(None)),
    };
    let Some(meter) = meter else {
        return Err(Unreadable::Damaged);
    };
    if B > PLAIN {
        record.books.last_call = last_call(&meter, now);
    }
    record.books.places[0] = Some(Book {
        is_by_override: contents & IS_BY_OVERRIDE != 0,
        ..Book::new(meter)
    });
    if reader.rest.is_empty() {
        Ok(())
    } else {
        Err(Unreadable::Damaged)
    }
}

#[inline(always)]
fn read_settings<'a, const B: usize>(
    contents: u8,
    reader: &mut Reader<'a>,
    record: &mut Record<'a, B>,
) -> Option<()> {
    if contents & HAS_BAN != 0 {
        record.penalty.ban = settings::read_optional_timer(reader)?;
    }
    if B > PLAIN && contents & HAS_OVERRIDE != 0 {
        settings::read_override(reader, record)?;
    }
    if B > PLAIN && contents & HAS_SCALE != 0 {
        record.scale = Some(settings::read_scale(reader)?);
    }
    Some(())
}

/// The latest that it can have been.
fn last_call(meter: &AnyMeter, now: Now) -> Moment {
    match meter {
        AnyMeter::Fixed(window) if window.count == 1 => window.span.start,
        AnyMeter::Bucket(bucket) => Moment(bucket.as_of_us / 1000),
        AnyMeter::Sliding(log) => {
            let mut log = *log;
            log.advance(now);
            log.newest().time
        }
        _ => now.ms,
    }
}

/// Whether format 1 can say all that matters of the record.
pub fn holds<const B: usize>(record: &Record<B>) -> bool {
    let is_brief = |book: &Book| {
        book.tenure.is_none()
            && match &book.meter {
                AnyMeter::Fixed(window) => fixed::bytes::is_brief(window),
                AnyMeter::Sliding(_) => true,
                AnyMeter::Bucket(bucket) => {
                    bucket.drag.is_none() && bucket.is_unclaimed == record.scale.is_some()
                }
                AnyMeter::Concurrent(_) | AnyMeter::Breaker(_) => false,
            }
    };
    let has_brief_books = record.books.iter().nth(1).is_none() && record.books.iter().all(is_brief);
    (has_brief_books || record.books.in_use().next().is_none())
        && record.penalty
            == Penalty {
                ban: record.penalty.ban,
                ..Penalty::default()
            }
        && record.shadow_penalty == Penalty::default()
        && settings::overrides(record).nth(1).is_none()
}

#[inline(always)]
pub fn write<const B: usize>(
    record: &Record<B>,
    stored: &[u8],
    now: Now,
    out: &mut Output,
) -> Encoded {
    let book = record.books.in_use().next();
    let meter = book.map(|book| &book.meter);
    let algorithm = meter.map_or(NO_BOOKS, super::sections::tag_of);
    // A log keeps room for a ban, so that starting or ending one does not move its slots.
    let has_ban = record.penalty.ban.is_some() || algorithm == tag::SLIDING;
    let contents = algorithm
        | flag(IS_BY_OVERRIDE, book.is_some_and(|book| book.is_by_override))
        | flag(HAS_BAN, has_ban)
        | flag(HAS_OVERRIDE, record.override_words().is_some())
        | flag(HAS_SCALE, record.scale.is_some());

    let start = out.bytes.len();
    frame::start(BRIEF).byte(contents).append_to(&mut out.bytes);
    if has_ban {
        Fields::new()
            .span(record.penalty.ban.unwrap_or_default())
            .append_to(&mut out.bytes);
    }
    if B > PLAIN {
        settings::overrides(record)
            .for_each(|words| settings::write_override(words, &mut out.bytes));
        record
            .scale
            .into_iter()
            .for_each(|scale| settings::write_scale(scale, &mut out.bytes));
    }
    match meter {
        Some(AnyMeter::Fixed(window)) => fixed::bytes::write_brief(window, &mut out.bytes),
        Some(AnyMeter::Bucket(bucket)) => bucket::bytes::write_brief(bucket, &mut out.bytes),
        Some(AnyMeter::Sliding(log)) => {
            let array = sliding::bytes::write_brief(log, Room::ALONE, now, out);
            return Encoded::finish(start, &[array], stored, out);
        }
        _ => {}
    }
    Encoded::finish(start, &[], stored, out)
}
