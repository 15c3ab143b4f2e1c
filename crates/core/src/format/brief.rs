//! Format 1: a byte that lists the contents, and then each of them, with no lengths.

use super::frame::{self, BRIEF, Encoded, MAX_LEN, Unreadable, tag};
use super::settings;
use crate::algorithms::bucket::{Bucket, Style};
use crate::algorithms::fixed::Window;
use crate::algorithms::sliding::Log;
use crate::algorithms::sliding::bytes::Room;
use crate::algorithms::{AnyMeter, Meter, View, Viewed, bucket, fixed, sliding};
use crate::bytes::{Fields, Output, Reader, flag};
use crate::policy::{Any, Book, Penalty, Record, Shape};
use crate::units::{Moment, Now, Span};

// The contents byte: the algorithm in its low bits, and flags above.
const ALGORITHM_BITS: u8 = 0x07;
const NO_BOOKS: u8 = 0;
const IS_BY_OVERRIDE: u8 = 0x08;
const HAS_BAN: u8 = 0x10;
const HAS_OVERRIDE: u8 = 0x20;
const HAS_SCALE: u8 = 0x40;
const RESERVED: u8 = 0x80;

/// A meter that format 1 can hold.
pub trait Brief<'a>: Viewed<'a> + Sized {
    /// `None` if the code is another algorithm's, or the bytes are damaged.
    fn read(code: u8, reader: &mut Reader<'a>) -> Option<Self>;
}

impl<'a> Brief<'a> for Window<'a> {
    #[inline(always)]
    fn read(code: u8, reader: &mut Reader<'a>) -> Option<Self> {
        if code == tag::FIXED {
            fixed::bytes::read_brief(reader)
        } else {
            None
        }
    }
}

impl<'a> Brief<'a> for Log<'a> {
    #[inline(always)]
    fn read(code: u8, reader: &mut Reader<'a>) -> Option<Self> {
        if code != tag::SLIDING {
            return None;
        }
        let mut header = Reader::new(reader.rest);
        let layout = sliding::bytes::read_header(&mut header)?;
        reader.rest = header.rest;
        sliding::bytes::read_slots(layout, reader)
    }
}

impl<'a> Brief<'a> for Bucket {
    #[inline(always)]
    fn read(code: u8, reader: &mut Reader<'a>) -> Option<Self> {
        let style = match code {
            tag::TOKEN => Style::Token,
            tag::LEAKY => Style::Leaky,
            _ => return None,
        };
        bucket::bytes::read_brief(
            style,
            reader.rest.len() != bucket::bytes::NARROW_LEN,
            reader,
        )
    }
}

/// `None` unless the value holds at most this kind of meter and a ban. `blank` makes a missing meter.
#[inline(always)]
pub fn decode_plain<'a, M: Brief<'a>>(
    value: &'a [u8],
    blank: impl FnOnce() -> M,
) -> Option<(M, Option<Span>)> {
    let mut reader = Reader::new(value);
    if reader.uint(4)? != frame::first_word(BRIEF) || value.len() > MAX_LEN {
        return None;
    }
    let contents = reader.byte()?;
    let ban = read_ban(contents, &mut reader)?;
    let meter = match contents & !(HAS_BAN | IS_BY_OVERRIDE) {
        NO_BOOKS => blank(),
        code => M::read(code, &mut reader)?,
    };
    if reader.rest.is_empty() {
        Some((meter, ban))
    } else {
        None
    }
}

pub fn read<'a>(bytes: &'a [u8], now: Now, record: &mut Record<'a, Any>) -> Result<(), Unreadable> {
    let mut reader = Reader::new(bytes);
    let contents = reader.byte().ok_or(Unreadable::Damaged)?;
    read_settings(contents, &mut reader, record).ok_or(Unreadable::Damaged)?;
    let is_by_override = contents & IS_BY_OVERRIDE != 0;
    // The format does not say when the last call was, so each takes the latest that it can have been.
    macro_rules! add {
        ($meter:expr, $last_call:expr) => {{
            record.last_call = $last_call;
            record.books.push(Book {
                is_by_override,
                ..Book::new($meter)
            });
        }};
    }
    match contents & (ALGORITHM_BITS | RESERVED) {
        NO_BOOKS => {}
        code @ tag::FIXED => {
            let window = Window::read(code, &mut reader).ok_or(Unreadable::Damaged)?;
            add!(
                AnyMeter::Fixed(window),
                if window.count == 1 {
                    window.span.start
                } else {
                    now.ms
                }
            );
        }
        code @ tag::SLIDING => match Log::read(code, &mut reader) {
            Some(log) => add!(AnyMeter::Sliding(log), log.last_stored_time()),
            None if reader.ran_out => return Err(Unreadable::Stray),
            None => return Err(Unreadable::Damaged),
        },
        code @ (tag::TOKEN | tag::LEAKY) => {
            let Some(mut bucket) = Bucket::read(code, &mut reader) else {
                return Err(Unreadable::Damaged);
            };
            bucket.is_unclaimed = contents & HAS_SCALE != 0;
            add!(AnyMeter::Bucket(bucket), Moment(bucket.as_of_us / 1000));
        }
        _ => return Err(Unreadable::Newer(None)),
    }
    if reader.rest.is_empty() {
        Ok(())
    } else {
        Err(Unreadable::Damaged)
    }
}

#[inline(always)]
fn read_ban(contents: u8, reader: &mut Reader) -> Option<Option<Span>> {
    if contents & HAS_BAN == 0 {
        Some(None)
    } else {
        settings::read_optional_timer(reader)
    }
}

fn read_settings<'a>(
    contents: u8,
    reader: &mut Reader<'a>,
    record: &mut Record<'a, Any>,
) -> Option<()> {
    record.penalty.ban = read_ban(contents, reader)?;
    if contents & HAS_OVERRIDE != 0 {
        settings::read_override(reader, record)?;
    }
    if contents & HAS_SCALE != 0 {
        record.scale = Some(settings::read_scale(reader)?);
    }
    Some(())
}

/// Whether format 1 can say all that matters of the record.
#[inline]
pub fn holds(record: &Record<Any>) -> bool {
    let has_brief_books = match &record.books[..] {
        [
            Book {
                meter,
                tenure: None,
                ..
            },
        ] => match meter {
            AnyMeter::Fixed(window) => fixed::bytes::is_brief(window),
            AnyMeter::Sliding(_) => true,
            AnyMeter::Bucket(bucket) => {
                bucket.drag.is_none()
                    && bucket.generation == 0
                    && bucket.is_unclaimed == record.scale.is_some()
            }
            AnyMeter::Concurrent(_) | AnyMeter::Breaker(_) => false,
        },
        _ => false,
    };
    (has_brief_books || record.books.iter().all(|book| book.meter.is_blank()))
        && record.penalty.strikes.is_none()
        && !record.penalty.is_by_override
        && record.shadow_penalty == Penalty::default()
        && (record.permanent_override.is_none() || record.timed_override.is_none())
}

#[inline(always)]
pub fn write<'a, S: Shape<'a>>(
    record: &Record<'a, S>,
    stored: &[u8],
    now: Now,
    out: &mut Output,
) -> Encoded {
    let (mut algorithm, mut is_by_override) = (NO_BOOKS, false);
    if let [book, ..] = &record.books[..]
        && !book.meter.is_blank()
    {
        (algorithm, is_by_override) = (frame::tag_of(book.meter.kind()), book.is_by_override);
    }
    // A log keeps room for a ban, so that starting or ending one does not move its slots.
    let has_ban = record.penalty.ban.is_some() || algorithm == tag::SLIDING;
    let contents = algorithm
        | flag(IS_BY_OVERRIDE, is_by_override)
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
    if !S::IS_PLAIN {
        settings::overrides(record)
            .for_each(|words| settings::write_override(words, &mut out.bytes));
        record
            .scale
            .into_iter()
            .for_each(|scale| settings::write_scale(scale, &mut out.bytes));
    }
    if algorithm != NO_BOOKS {
        match record.books[0].meter.view() {
            View::Fixed(window) => fixed::bytes::write_brief(window, &mut out.bytes),
            View::Bucket(bucket) => bucket::bytes::write_brief(bucket, &mut out.bytes),
            View::Sliding(log) => {
                let array = sliding::bytes::write_brief(log, Room::ALONE, now, out);
                return Encoded::finish(start, &[array], stored, out);
            }
            View::Concurrent | View::Breaker(_) => unreachable!("format 1 does not hold them"),
        }
    }
    Encoded::finish(start, &[], stored, out)
}
