//! The values that redis-cell writes.

use crate::algorithms::bucket::Bucket;
use crate::algorithms::{Algorithm, AnyMeter};
use crate::policy::{Any, Book, Record};
use crate::rule::Part;
use crate::units::{Millis, Moment, Now};

/// redis-cell stores the time at which its bucket is full again, in decimal nanoseconds, and lets
/// the key expire then. A number far from the key's deadline is somebody's counter or id.
#[cold]
pub fn decode_redis_cell(
    value: &[u8],
    deadline: Moment,
    part: &Part,
    now: Now,
    record: &mut Record<Any>,
) -> Option<()> {
    let Algorithm::Bucket(flow) = &part.algorithm else {
        return None;
    };
    let nanos: u64 = str::from_utf8(value).ok()?.parse().ok()?;
    let full_us = (nanos / 1000) as i64;
    if deadline.0.abs_diff(full_us / 1000) > Millis::DAY.0 as u64 {
        return None;
    }
    let (bucket, brought_forward) = Bucket::full_at(full_us, part.limit, flow, now);
    record.books.push(Book::new(AnyMeter::Bucket(bucket)));
    record.is_changed = brought_forward;
    Some(())
}
