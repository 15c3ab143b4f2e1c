//! The frame of a value: tag, version, contents, then each section that is present.

use super::fields::{MILLIS, Reader, Writer};
use super::{Edit, MAGIC, MAX_LEN, Unreadable, VERSION, log, meters};
use crate::grammar::MAX_RULE_LEN;
use crate::limiter::{Meter, Now, Override, Record, Scale, Span, Style, Usage};

// The contents byte: the algorithm in its low bits, and flags above.
const ALGORITHM_BITS: u8 = 0x07;
const NO_USAGE: u8 = 0;
const FIXED: u8 = 1;
const SLIDING: u8 = 2;
const TOKEN: u8 = 3;
const LEAKY: u8 = 4;
const COUNTED_UNDER_OVERRIDE: u8 = 0x08;
const HAS_BAN: u8 = 0x10;
const HAS_OVERRIDE: u8 = 0x20;
const HAS_SCALE: u8 = 0x40;
const RESERVED: u8 = 0x80;

/// Fills in an empty `record`, as of `now`.
#[inline(always)]
pub fn decode<'a>(value: &'a [u8], now: Now, record: &mut Record<'a>) -> Result<(), Unreadable> {
    let sections = match value.strip_prefix(MAGIC) {
        Some([VERSION, sections @ ..]) if value.len() <= MAX_LEN => sections,
        Some(&[version, ..]) if version > VERSION => return Err(Unreadable::Newer { version }),
        Some(_) => return Err(Unreadable::Damaged),
        None => return Err(Unreadable::Foreign),
    };
    read_sections(&mut Reader(sections), record).ok_or(Unreadable::Damaged)?;
    record.advance(now);
    Ok(())
}

#[inline(always)]
fn read_sections<'a>(reader: &mut Reader<'a>, record: &mut Record<'a>) -> Option<()> {
    let contents = reader.uint(1)? as u8;
    record.counted_under_override = contents & COUNTED_UNDER_OVERRIDE != 0;
    if contents & HAS_BAN != 0 {
        record.ban = unless_blank(reader.timer()?);
    }
    if contents & HAS_OVERRIDE != 0 {
        let span = unless_blank(reader.timer()?);
        let len = reader.uint(2).filter(|&len| len <= MAX_RULE_LEN as u64)?;
        let words = reader.bytes(len as usize)?;
        record.rule_override = Some(Override { words, span });
    }
    if contents & HAS_SCALE != 0 {
        record.scale = Some(Scale {
            span: reader.timer()?,
            moved_ms: reader.millis()?,
            basis_points: reader
                .uint(2)
                .filter(|parts| (Scale::LOWEST..=Scale::FULL).contains(parts))?,
        });
    }
    match contents & (ALGORITHM_BITS | RESERVED) {
        NO_USAGE => {}
        FIXED => record.usage = Usage::Fixed(meters::read_window(reader)?),
        SLIDING => record.usage = Usage::Sliding(log::read(reader)?),
        TOKEN => record.usage = Usage::Bucket(meters::read_bucket(Style::Token, reader)?),
        LEAKY => record.usage = Usage::Bucket(meters::read_bucket(Style::Leaky, reader)?),
        _ => return None,
    }
    reader.0.is_empty().then_some(())
}

#[inline(always)]
fn unless_blank(span: Span) -> Option<Span> {
    (span != Span::default()).then_some(span)
}

/// Appends to `out` the bytes that turn `stored`, from which the record came, into its new value.
#[inline(always)]
pub fn encode(record: &Record, stored: &[u8], now: Now, out: &mut Vec<u8>) -> Edit {
    let usage = if record.usage.is_idle() {
        &Usage::None
    } else {
        &record.usage
    };
    let algorithm = match usage {
        Usage::None => NO_USAGE,
        Usage::Fixed(_) => FIXED,
        Usage::Sliding(_) => SLIDING,
        Usage::Bucket(bucket) if bucket.flow.style == Style::Token => TOKEN,
        Usage::Bucket(_) => LEAKY,
    };
    // A log keeps room for a ban, so that starting or ending one does not move its slots.
    let has_ban = record.ban.is_some() || algorithm == SLIDING;
    let flag = |bit: u8, is_set: bool| if is_set { bit } else { 0 };
    let contents = algorithm
        | flag(
            COUNTED_UNDER_OVERRIDE,
            record.counted_under_override && algorithm != NO_USAGE,
        )
        | flag(HAS_BAN, has_ban)
        | flag(HAS_OVERRIDE, record.rule_override.is_some())
        | flag(HAS_SCALE, record.scale.is_some());

    let start = out.len();
    out.extend_from_slice(&[MAGIC[0], MAGIC[1], MAGIC[2], VERSION, contents]);
    if has_ban {
        out.span(record.ban.unwrap_or_default());
    }
    if let Some(Override { words, span }) = record.rule_override {
        out.span(span.unwrap_or_default());
        out.uint(2, words.len() as u64);
        out.extend_from_slice(words);
    }
    if let Some(scale) = record.scale {
        out.span(scale.span);
        out.uint(MILLIS, scale.moved_ms as u64);
        out.uint(2, scale.basis_points);
    }
    match usage {
        Usage::None => {}
        Usage::Fixed(window) => meters::write_window(window, out),
        Usage::Bucket(bucket) => meters::write_bucket(bucket, out),
        Usage::Sliding(log) => return log::write(log, stored, now, start, out),
    }
    Edit::Replace(start..out.len())
}

/// What an operator searches keys for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub banned: bool,
    pub overridden: bool,
}

/// `None` unless `value` is a limiter that still has something to remember.
pub fn standing(value: &[u8], now: Now) -> Option<Standing> {
    let mut record = Record::default();
    decode(value, now, &mut record).ok()?;
    (record.lifetime(now) != crate::limiter::Lifetime::Over).then_some(Standing {
        banned: record.ban.is_some(),
        overridden: record.rule_override.is_some(),
    })
}
