//! A record in format 2: tagged sections with lengths, and then the arrays of its books.

use arrayvec::ArrayVec;

use super::frame::{self, Encoded, MAX_LEN, SECTIONED, Unreadable, section, tag};
use super::settings;
use crate::algorithms::bucket::Style;
use crate::algorithms::sliding::bytes::Room;
use crate::algorithms::{AnyMeter, Kind, Meter, breaker, bucket, concurrent, fixed, sliding};
use crate::bytes::{Array, Fields, Output, Reader, flag};
use crate::policy::{ALL, Book, Penalty, Record, Tenure};
use crate::units::Now;

const IS_BY_OVERRIDE: u8 = 0x01;
const IS_REHEARSAL: u8 = 0x02;
const IS_HEIR: u8 = 0x04;
const HAS_TENURE: u8 = 0x08;

type Arrays<'a> = ArrayVec<Array<'a>, ALL>;

#[inline(always)]
pub fn tag_of(meter: &AnyMeter) -> u8 {
    tag_of_kind(meter.kind())
}

#[inline(always)]
pub fn tag_of_kind(kind: Kind) -> u8 {
    match kind {
        Kind::Fixed => tag::FIXED,
        Kind::Sliding => tag::SLIDING,
        Kind::Token => tag::TOKEN,
        Kind::Leaky => tag::LEAKY,
        Kind::Concurrent => tag::CONCURRENT,
        Kind::Breaker => tag::BREAKER,
        Kind::Unlimited => tag::END,
    }
}

pub fn read<'a>(bytes: &'a [u8], record: &mut Record<'a, ALL>) -> Result<(), Unreadable> {
    let (sections, mut arrays) = frame::split(bytes)?;
    let (mut places, mut has_leases) = (0..ALL, false);
    for (tag, mut body) in sections {
        let read = match tag {
            tag::LAST_CALL => body.moment().map(|moment| record.books.last_call = moment),
            tag::PENALTY => {
                settings::read_penalty(&mut body).map(|penalty| record.penalty = penalty)
            }
            tag::SHADOW_PENALTY => {
                settings::read_penalty(&mut body).map(|penalty| record.shadow_penalty = penalty)
            }
            tag::OVERRIDE => settings::read_override(&mut body, record),
            tag::SCALE => settings::read_scale(&mut body).map(|scale| record.scale = Some(scale)),
            tag::TICKET | tag::RECEIPT => return Err(Unreadable::Foreign("ticket")),
            tag::CONCURRENT if std::mem::replace(&mut has_leases, true) => None,
            _ => places.next().and_then(|place| {
                read_book(tag, &mut body, &mut arrays, &mut record.books.places[place])
            }),
        };
        match read {
            None if arrays.ran_out => return Err(Unreadable::Stray),
            None => return Err(Unreadable::Damaged),
            // A later release has added a field.
            Some(()) if !body.rest.is_empty() => return Err(Unreadable::Newer(None)),
            Some(()) => {}
        }
    }
    if arrays.rest.is_empty() {
        Ok(())
    } else {
        Err(Unreadable::Damaged)
    }
}

/// Filling in the place spares each book two copies.
#[inline(always)]
fn read_book<'a>(
    tag: u8,
    body: &mut Reader<'a>,
    arrays: &mut Reader<'a>,
    place: &mut Option<Book<'a>>,
) -> Option<()> {
    let flags = body.byte()?;
    let tenure = match flags & HAS_TENURE {
        0 => None,
        _ => Some(Tenure {
            span: body.span()?,
            age: body.byte()?,
        }),
    };
    let book = |meter| {
        Some(Book {
            meter,
            tenure,
            is_by_override: flags & IS_BY_OVERRIDE != 0,
            is_rehearsal: flags & IS_REHEARSAL != 0,
            is_heir: flags & IS_HEIR != 0,
        })
    };
    match tag {
        tag::FIXED => *place = book(AnyMeter::Fixed(fixed::bytes::read(body)?)),
        tag::SLIDING => *place = book(AnyMeter::Sliding(sliding::bytes::read(body, arrays)?)),
        tag::TOKEN => *place = book(AnyMeter::Bucket(bucket::bytes::read(Style::Token, body)?)),
        tag::LEAKY => *place = book(AnyMeter::Bucket(bucket::bytes::read(Style::Leaky, body)?)),
        tag::CONCURRENT => {
            *place = book(AnyMeter::Concurrent(Box::new(concurrent::bytes::read(
                body, arrays,
            )?)))
        }
        tag::BREAKER => *place = book(AnyMeter::Breaker(Box::new(breaker::bytes::read(body)?))),
        _ => return None,
    }
    Some(())
}

pub fn write(record: &Record<ALL>, stored: &[u8], now: Now, out: &mut Output) -> Encoded {
    let is_log = |book: &&Book| book.meter.kind() == Kind::Sliding;
    let with_arrays = record
        .books
        .iter()
        .filter(|book| matches!(book.meter.kind(), Kind::Sliding | Kind::Concurrent));
    let mut room = Room {
        has_neighbours: with_arrays.count() > 1,
        ..Room::ALONE
    };
    let start = out.bytes.len();
    loop {
        let mut arrays = Arrays::new();
        let logs_len = write_head(record, room, now, out, &mut arrays);
        let len = out.bytes.len() - start + arrays.iter().map(|array| array.len).sum::<usize>();
        if len <= MAX_LEN {
            return Encoded::finish(start, &arrays, stored, out);
        }
        // The logs share what the rest leaves, and one that is too long for its share gets coarser.
        assert!(room.max_len == usize::MAX, "the logs keep to their shares");
        room.max_len = (MAX_LEN - (len - logs_len)) / record.books.in_use().filter(is_log).count();
        out.abandon(start);
    }
}

/// Returns the length of the logs' arrays.
fn write_head<'a>(
    record: &Record<'a, ALL>,
    room: Room,
    now: Now,
    out: &mut Output,
    arrays: &mut Arrays<'a>,
) -> usize {
    let head = &mut out.bytes;
    frame::start(SECTIONED).append_to(head);
    section(tag::LAST_CALL, head, |out| {
        Fields::new().moment(record.books.last_call).append_to(out)
    });
    for (tag, penalty) in [
        (tag::PENALTY, &record.penalty),
        (tag::SHADOW_PENALTY, &record.shadow_penalty),
    ] {
        if *penalty != Penalty::default() {
            section(tag, head, |out| settings::write_penalty(penalty, out));
        }
    }
    for words in settings::overrides(record) {
        section(tag::OVERRIDE, head, |out| {
            settings::write_override(words, out)
        });
    }
    if let Some(scale) = record.scale {
        section(tag::SCALE, head, |out| settings::write_scale(scale, out));
    }
    let mut logs_len = 0;
    for book in record.books.iter() {
        let body = frame::start_section(tag_of(&book.meter), &mut out.bytes);
        write_standing(book, &mut out.bytes);
        match &book.meter {
            AnyMeter::Fixed(window) => fixed::bytes::write(window, &mut out.bytes),
            AnyMeter::Bucket(bucket) => bucket::bytes::write(bucket, &mut out.bytes),
            AnyMeter::Breaker(breaker) => breaker::bytes::write(breaker, &mut out.bytes),
            AnyMeter::Concurrent(leases) => arrays.push(concurrent::bytes::write(leases, out)),
            AnyMeter::Sliding(log) if log.is_blank() => {
                sliding::bytes::write_blank(log, &mut out.bytes)
            }
            AnyMeter::Sliding(log) => {
                let array = sliding::bytes::write(log, room, now, out);
                logs_len += array.len;
                arrays.push(array);
            }
        }
        frame::end_section(body, &mut out.bytes);
    }
    out.bytes.push(tag::END);
    logs_len
}

#[inline]
fn write_standing(book: &Book, out: &mut Vec<u8>) {
    out.push(
        flag(IS_BY_OVERRIDE, book.is_by_override)
            | flag(IS_REHEARSAL, book.is_rehearsal)
            | flag(IS_HEIR, book.is_heir)
            | flag(HAS_TENURE, book.tenure.is_some()),
    );
    if let Some(tenure) = book.tenure {
        Fields::new()
            .span(tenure.span)
            .byte(tenure.age)
            .append_to(out);
    }
}
