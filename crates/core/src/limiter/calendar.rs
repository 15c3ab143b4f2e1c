//! Where a fixed window ends: one length from now, or at a boundary of a zone's wall clock.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};

use super::time::DAY_MS;

const WEEK_MS: i64 = 7 * DAY_MS;
const FIRST_MONDAY_MS: i64 = 4 * DAY_MS;
const IN_RANGE: &str = "the clock is clamped to years that the calendar covers";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Millis(i64),
    Months(i64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Period {
    FromFirstCall { length_ms: i64 },
    Aligned { length: Length, zone: TimeZone },
}

impl Period {
    /// The end of a window that opens at `now_ms`.
    pub fn end_ms(&self, now_ms: i64) -> i64 {
        match self {
            Self::FromFirstCall { length_ms } => now_ms + length_ms,
            Self::Aligned { length, zone } => length.next_boundary_in(zone, now_ms),
        }
    }

    /// The end of an open window: as planned, or one window from now if that is sooner.
    pub fn cut_short(&self, planned_end_ms: i64, now_ms: i64) -> i64 {
        let length_ms = match self {
            Self::FromFirstCall { length_ms } => *length_ms,
            Self::Aligned { length, .. } => length.nominal_ms(),
        };
        if planned_end_ms <= now_ms + length_ms {
            return planned_end_ms;
        }
        // A day on which the clocks go back is longer than a nominal day.
        planned_end_ms.min(self.end_ms(now_ms).max(now_ms + length_ms))
    }
}

impl Length {
    fn nominal_ms(self) -> i64 {
        match self {
            Self::Millis(length_ms) => length_ms,
            Self::Months(months) => (months / 12 * 366 + months % 12 * 31) * DAY_MS,
        }
    }

    /// The first boundary after `wall_ms`, both in wall-clock milliseconds since 1970.
    fn next_boundary(self, wall_ms: i64) -> i64 {
        let next_multiple = |value: i64, step: i64| (value.div_euclid(step) + 1) * step;
        match self {
            Self::Millis(length_ms) if length_ms % WEEK_MS == 0 => {
                FIRST_MONDAY_MS + next_multiple(wall_ms - FIRST_MONDAY_MS, length_ms)
            }
            Self::Millis(length_ms) => next_multiple(wall_ms, length_ms),
            Self::Months(months) => {
                let today = Offset::UTC.to_datetime(timestamp(wall_ms));
                let month = i64::from(today.year() - 1970) * 12 + i64::from(today.month() - 1);
                let next = next_multiple(month, months);
                let first = Date::new(1970 + (next / 12) as i16, 1 + (next % 12) as i8, 1);
                let midnight = first.and_then(|date| Offset::UTC.to_timestamp(date.into()));
                midnight.expect(IN_RANGE).as_millisecond()
            }
        }
    }

    /// The first moment after `now_ms` at which the zone's wall clock reaches a boundary.
    fn next_boundary_in(self, zone: &TimeZone, now_ms: i64) -> i64 {
        let now = timestamp(now_ms);
        let mut offset_ms = millis(zone.to_offset(now));
        let mut boundary = self.next_boundary(now_ms + offset_ms);
        for change in zone.following(now) {
            let change_ms = change.timestamp().as_millisecond();
            if boundary - offset_ms < change_ms {
                break;
            }
            let repeated_ms = offset_ms - millis(change.offset());
            offset_ms -= repeated_ms;
            if change_ms + offset_ms >= boundary {
                return change_ms;
            }
            // Short windows go on through a repeated hour. Longer ones absorb it.
            if self.nominal_ms() <= repeated_ms {
                boundary = self.next_boundary(change_ms + offset_ms - 1);
            }
        }
        boundary - offset_ms
    }
}

fn timestamp(unix_ms: i64) -> Timestamp {
    Timestamp::from_millisecond(unix_ms).expect(IN_RANGE)
}

fn millis(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * 1000
}
