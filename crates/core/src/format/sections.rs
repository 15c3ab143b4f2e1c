//! A record in format 2: tagged sections with lengths, and then the arrays of its books.

use arrayvec::ArrayVec;

use super::frame::{self, Encoded, MAX_LEN, SECTIONED, Unreadable, section, tag};
use super::settings;
use crate::algorithms::bucket::Style;
use crate::algorithms::sliding::bytes::Room;
use crate::algorithms::{
    AnyMeter, Kind, Meter, Viewed, breaker, bucket, concurrent, fixed, sliding,
};
use crate::bytes::{Array, Fields, Output, Reader, flag};
use crate::policy::{Any, Book, MAX_BOOKS, Penalty, Record, Tenure};
use crate::units::Now;

const IS_BY_OVERRIDE: u8 = 0x01;
const IS_REHEARSAL: u8 = 0x02;
const IS_HEIR: u8 = 0x04;
const HAS_TENURE: u8 = 0x08;

type Arrays<'a> = ArrayVec<Array<'a>, MAX_BOOKS>;

pub fn read<'a>(bytes: &'a [u8], record: &mut Record<'a, Any>) -> Result<(), Unreadable> {
    let (sections, mut arrays) = frame::split(bytes)?;
    let mut has_leases = false;
    for (tag, mut body) in sections {
        let read = match tag {
            tag::LAST_CALL => body.moment().map(|moment| record.last_call = moment),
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
            _ if record.books.is_full() => None,
            _ => read_book(tag, &mut body, &mut arrays, record),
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

#[inline(always)]
fn read_book<'a>(
    tag: u8,
    body: &mut Reader<'a>,
    arrays: &mut Reader<'a>,
    record: &mut Record<'a, Any>,
) -> Option<()> {
    let flags = body.byte()?;
    let tenure = match flags & HAS_TENURE {
        0 => None,
        _ => Some(Tenure {
            span: body.span()?,
            age: body.byte()?,
        }),
    };
    let mut add = |meter| {
        record.books.push(Book {
            meter,
            tenure,
            is_by_override: flags & IS_BY_OVERRIDE != 0,
            is_rehearsal: flags & IS_REHEARSAL != 0,
            is_heir: flags & IS_HEIR != 0,
        })
    };
    match tag {
        tag::FIXED => add(AnyMeter::Fixed(fixed::bytes::read(body)?)),
        tag::SLIDING => add(AnyMeter::Sliding(sliding::bytes::read(body, arrays)?)),
        tag::TOKEN => add(AnyMeter::Bucket(bucket::bytes::read(Style::Token, body)?)),
        tag::LEAKY => add(AnyMeter::Bucket(bucket::bytes::read(Style::Leaky, body)?)),
        tag::CONCURRENT => add(AnyMeter::Concurrent(Box::new(concurrent::bytes::read(
            body, arrays,
        )?))),
        tag::BREAKER => add(AnyMeter::Breaker(Box::new(breaker::bytes::read(body)?))),
        _ => return None,
    }
    Some(())
}

pub fn write(record: &Record<Any>, stored: &[u8], now: Now, out: &mut Output) -> Encoded {
    let is_log = |book: &&Book<AnyMeter>| book.meter.kind() == Kind::Sliding;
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
        room.max_len = (MAX_LEN - (len - logs_len)) / record.books_in_use().filter(is_log).count();
        out.abandon(start);
    }
}

/// Returns the length of the logs' arrays.
fn write_head<'a>(
    record: &Record<'a, Any>,
    room: Room,
    now: Now,
    out: &mut Output,
    arrays: &mut Arrays<'a>,
) -> usize {
    let head = &mut out.bytes;
    frame::start(SECTIONED).append_to(head);
    section(tag::LAST_CALL, head, |out| {
        Fields::new().moment(record.last_call).append_to(out)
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
        let body = frame::start_section(frame::tag_of(book.meter.kind()), &mut out.bytes);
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
fn write_standing(book: &Book<AnyMeter>, out: &mut Vec<u8>) {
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
