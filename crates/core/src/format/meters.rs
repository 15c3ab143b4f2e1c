//! The usage of a fixed window and of a bucket.

use super::fields::{Reader, Writer};
use crate::limiter::{Bucket, Flow, MAX_USAGE, Rate, Style, Window};

const MICROS: usize = 7;

/// Bytes in a bucket's count, period and level. The narrow form holds everyday rates, and keeps
/// the value inside a 32-byte allocation. The value's length tells which form it has.
const NARROW: [usize; 3] = [4, 5, 7];
const NARROW_LEN: usize = NARROW[0] + NARROW[1] + NARROW[2];

#[inline(always)]
pub fn read_window(reader: &mut Reader) -> Option<Window> {
    Some(Window {
        span: reader.span()?,
        count: reader.uint(8).filter(|&count| count <= MAX_USAGE)?,
    })
}

#[inline(always)]
pub fn write_window(window: &Window, out: &mut Vec<u8>) {
    out.span(window.span);
    out.uint(8, window.count);
}

#[inline(always)]
pub fn read_bucket(style: Style, reader: &mut Reader) -> Option<Bucket> {
    let as_of_us = reader.uint(MICROS)? as i64;
    let (count, period_us, level) = if reader.0.len() == NARROW_LEN {
        (
            reader.uint(NARROW[0])?,
            reader.uint(NARROW[1])?,
            reader.uint(NARROW[2])?.into(),
        )
    } else {
        let (count, period_us) = (reader.uint(8)?, reader.uint(8)?);
        (
            count,
            period_us,
            u128::from_le_bytes(reader.bytes(16)?.try_into().ok()?),
        )
    };
    let flow = Flow::new(style, Rate::exact(count, period_us)?, None);
    Some(Bucket {
        level,
        as_of_us,
        flow,
    })
    .filter(Bucket::is_within_bounds)
}

#[inline(always)]
pub fn write_bucket(bucket: &Bucket, out: &mut Vec<u8>) {
    let (count, period_us) = (bucket.flow.rate.count(), bucket.flow.rate.period_us());
    out.uint(MICROS, bucket.as_of_us as u64);
    let fields = [count.into(), period_us.into(), bucket.level]
        .into_iter()
        .zip(NARROW);
    if fields
        .clone()
        .all(|(value, width)| value >> (8 * width) == 0)
    {
        fields.for_each(|(value, width)| out.uint(width, value as u64));
    } else {
        out.uint(8, count);
        out.uint(8, period_us);
        out.extend_from_slice(&bucket.level.to_le_bytes());
    }
}
