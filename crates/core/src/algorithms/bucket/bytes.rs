//! A bucket's bytes.

use super::drag::Drag;
use super::flow::Style;
use super::guests::Guests;
use super::level::Bucket;
use super::warmth::Warmth;
use crate::algorithms::meter::Slowdown;
use crate::bytes::{Fields, Reader, flag};
use crate::units::{MAX_COUNT, MAX_USAGE, Rate};

const MICROS: usize = 7;
const COUNT: usize = 7;
const SHARE: usize = 3;

/// Bytes in a bucket's count, period and level. The narrow form holds everyday rates, and keeps
/// the value inside a 32-byte allocation.
const NARROW: [usize; 3] = [4, 5, 7];
pub const NARROW_LEN: usize = MICROS + NARROW[0] + NARROW[1] + NARROW[2];

const IS_WIDE: u8 = 0x01;
const IS_UNCLAIMED: u8 = 0x02;
const HAS_GUESTS: u8 = 0x04;
const HAS_DRAG: u8 = 0x08;
const HAS_SLOWDOWN: [u8; 2] = [0x10, 0x20];
const HAS_WARMTH: u8 = 0x40;
const HAS_GENERATION: u8 = 0x80;

#[inline(always)]
pub fn read_brief(style: Style, is_wide: bool, reader: &mut Reader) -> Option<Bucket> {
    let as_of_us = reader.uint(MICROS)? as i64;
    let (count, period_us, level) = if is_wide {
        (reader.uint(8)?, reader.uint(8)?, reader.wide()?)
    } else {
        (
            reader.uint(NARROW[0])?,
            reader.uint(NARROW[1])?,
            reader.uint(NARROW[2])?.into(),
        )
    };
    let bucket = Bucket::stored(style, Rate::exact(count, period_us)?, level, as_of_us);
    (!is_wide || level <= bucket.parts(MAX_USAGE)).then_some(bucket)
}

#[inline(always)]
fn is_wide(bucket: &Bucket) -> bool {
    bucket.rate.count() >> (8 * NARROW[0]) != 0
        || bucket.rate.period_us() >> (8 * NARROW[1]) != 0
        || bucket.level >> (8 * NARROW[2]) != 0
}

#[inline(always)]
pub fn write_brief(bucket: &Bucket, out: &mut Vec<u8>) {
    let (count, period_us) = (bucket.rate.count(), bucket.rate.period_us());
    let time = || Fields::new().uint(MICROS, bucket.as_of_us as u64);
    if is_wide(bucket) {
        time()
            .uint(8, count)
            .uint(8, period_us)
            .wide(bucket.level)
            .append_to(out);
    } else {
        let rate = time().uint(NARROW[0], count).uint(NARROW[1], period_us);
        rate.uint(NARROW[2], bucket.level as u64).append_to(out);
    }
}

#[inline(always)]
pub fn read(style: Style, reader: &mut Reader) -> Option<Bucket> {
    let flags = reader.byte()?;
    let has = |bit: u8| flags & bit != 0;
    let capacity = reader
        .uint(COUNT)
        .filter(|&capacity| capacity <= MAX_COUNT)?;
    let mut bucket = read_brief(style, has(IS_WIDE), reader)?;
    (bucket.capacity, bucket.is_unclaimed) = (capacity, has(IS_UNCLAIMED));
    if has(HAS_GENERATION) {
        bucket.generation = reader.uint(MICROS)?;
    }
    if has(HAS_GUESTS) {
        bucket.guests = Some(Guests {
            parts: reader.wide()?,
            refilled: reader.wide()?,
            added: 0,
        });
    }
    if has(HAS_DRAG) {
        let drag = bucket.drag.insert(Drag::default());
        drag.progress = reader
            .uint(SHARE)
            .filter(|&progress| progress < Slowdown::WHOLE)?;
        drag.held_back = reader.wide()?;
        for (slowdown, bit) in drag.slowdowns.iter_mut().zip(HAS_SLOWDOWN) {
            if has(bit) {
                *slowdown = Some(Slowdown {
                    millionths: read_share(reader)?,
                    until: reader.moment()?,
                });
            }
        }
        if has(HAS_WARMTH) {
            drag.warmth = Some(Warmth {
                length: reader.positive_duration()?,
                gained: reader.duration()?,
                rate_share: read_share(reader)?,
                busy_until: reader.moment()?,
                cold_from: reader.moment()?,
            });
        }
    }
    Some(bucket)
}

fn read_share(reader: &mut Reader) -> Option<u64> {
    reader
        .uint(SHARE)
        .filter(|share| (1..=Slowdown::WHOLE).contains(share))
}

pub fn write(bucket: &Bucket, out: &mut Vec<u8>) {
    let drag_flags = bucket.drag.as_ref().map_or(0, |drag| {
        HAS_DRAG
            | flag(HAS_SLOWDOWN[0], drag.slowdowns[0].is_some())
            | flag(HAS_SLOWDOWN[1], drag.slowdowns[1].is_some())
            | flag(HAS_WARMTH, drag.warmth.is_some())
    });
    let flags = flag(IS_WIDE, is_wide(bucket))
        | flag(IS_UNCLAIMED, bucket.is_unclaimed)
        | flag(HAS_GENERATION, bucket.generation > 0)
        | flag(HAS_GUESTS, bucket.guests.is_some());
    Fields::new()
        .byte(flags | drag_flags)
        .uint(COUNT, bucket.capacity)
        .append_to(out);
    write_brief(bucket, out);
    if bucket.generation > 0 {
        Fields::new().uint(MICROS, bucket.generation).append_to(out);
    }
    if let Some(guests) = &bucket.guests {
        Fields::new()
            .wide(guests.parts)
            .wide(guests.refilled)
            .append_to(out);
    }
    let Some(drag) = &bucket.drag else { return };
    Fields::new()
        .uint(SHARE, drag.progress)
        .wide(drag.held_back)
        .append_to(out);
    for slowdown in drag.slowdowns.iter().flatten() {
        Fields::new()
            .uint(SHARE, slowdown.millionths)
            .moment(slowdown.until)
            .append_to(out);
    }
    if let Some(warmth) = &drag.warmth {
        let gains = Fields::new()
            .duration(warmth.length)
            .duration(warmth.gained)
            .uint(SHARE, warmth.rate_share);
        gains
            .moment(warmth.busy_until)
            .moment(warmth.cold_from)
            .append_to(out);
    }
}
