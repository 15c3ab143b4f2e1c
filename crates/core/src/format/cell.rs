//! The values that redis-cell writes.

use crate::limiter::DAY_MS;

/// When a redis-cell bucket is full again, in microseconds.
///
/// redis-cell stores that time in decimal nanoseconds, and lets the key expire then. A number far
/// from the key's deadline is somebody's counter or id.
pub fn redis_cell_full_us(value: &[u8], deadline_ms: i64) -> Option<i64> {
    let nanos: u64 = str::from_utf8(value).ok()?.parse().ok()?;
    let full_us = (nanos / 1000) as i64;
    (deadline_ms.abs_diff(full_us / 1000) <= DAY_MS as u64).then_some(full_us)
}
