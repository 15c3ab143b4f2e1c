//! The bytes of overrides, scales and penalties.

use crate::bytes::{Fields, Reader, flag};
use crate::policy::{Any, Penalty, Record, Scale, Shape, Strikes, TimedOverride};
use crate::rule::MAX_RULE_LEN;
use crate::units::{Millis, Span};

const IS_BY_OVERRIDE: u8 = 0x01;

#[inline(always)]
pub fn read_optional_timer(reader: &mut Reader) -> Option<Option<Span>> {
    reader
        .timer()
        .map(|span| (span != Span::default()).then_some(span))
}

pub fn read_override<'a>(reader: &mut Reader<'a>, record: &mut Record<'a, Any>) -> Option<()> {
    let span = read_optional_timer(reader)?;
    let len = reader.uint(2).filter(|&len| len <= MAX_RULE_LEN as u64)?;
    let words = reader.bytes(len as usize)?;
    match span {
        Some(span) => record.timed_override = Some(TimedOverride { words, span }),
        None => record.permanent_override = Some(words),
    }
    Some(())
}

/// Each override with its span, which is blank for the permanent one.
pub fn overrides<'a, S: Shape<'a>>(
    record: &Record<'a, S>,
) -> impl Iterator<Item = (&'a [u8], Span)> {
    let permanent = record
        .permanent_override
        .map(|words| (words, Span::default()));
    permanent
        .into_iter()
        .chain(record.timed_override.map(|timed| (timed.words, timed.span)))
}

pub fn write_override((words, span): (&[u8], Span), out: &mut Vec<u8>) {
    Fields::new()
        .span(span)
        .uint(2, words.len() as u64)
        .append_to(out);
    out.extend_from_slice(words);
}

pub fn read_scale(reader: &mut Reader) -> Option<Scale> {
    Some(Scale {
        span: reader.timer()?,
        moved: reader.moment()?,
        basis_points: reader
            .uint(2)
            .filter(|parts| (Scale::LOWEST..=Scale::FULL).contains(parts))?,
    })
}

pub fn write_scale(scale: Scale, out: &mut Vec<u8>) {
    Fields::new()
        .span(scale.span)
        .moment(scale.moved)
        .uint(2, scale.basis_points)
        .append_to(out);
}

pub fn read_penalty(reader: &mut Reader) -> Option<Penalty> {
    let (ban, flags, count) = (read_optional_timer(reader)?, reader.byte()?, reader.byte()?);
    let span = reader
        .span()
        .filter(|span| span.length() <= Millis::MAX_TYPED + Millis::MAX_TYPED)?;
    Some(Penalty {
        ban,
        is_by_override: flags & IS_BY_OVERRIDE != 0 && ban.is_some(),
        strikes: (count > 0).then_some(Strikes { count, span }),
    })
}

pub fn write_penalty(penalty: &Penalty, out: &mut Vec<u8>) {
    Fields::new()
        .span(penalty.ban.unwrap_or_default())
        .byte(flag(IS_BY_OVERRIDE, penalty.is_by_override))
        .byte(penalty.strike_count())
        .span(
            penalty
                .strikes
                .map(|strikes| strikes.span)
                .unwrap_or_default(),
        )
        .append_to(out);
}
