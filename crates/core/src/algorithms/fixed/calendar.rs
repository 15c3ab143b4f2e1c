//! The boundaries of aligned windows, on a zone's wall clock.

use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, ToSpan};

use crate::units::{Length, Millis, Moment};

const IN_RANGE: &str = "times are clamped to years that the calendar covers";

/// Boundaries one length apart, of which one is the midnight that starts `origin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub length: Length,
    pub origin: Date,
}

impl Grid {
    pub const YEARS: std::ops::RangeInclusive<i16> = 1900..=2999;

    /// Counts from 1970, and whole weeks from its first Monday.
    pub fn default_for(length: Length) -> Self {
        let is_weeks =
            matches!(length, Length::Exact(length) if length.0 % (7 * Millis::DAY.0) == 0);
        let origin = Date::constant(1970, 1, if is_weeks { 5 } else { 1 });
        Self { length, origin }
    }

    /// The first moment after `moment` at which the zone's wall clock reaches a boundary.
    pub fn next_boundary_in(self, zone: &TimeZone, moment: Moment) -> Moment {
        let now_ms = moment.min(Moment::LAST).0;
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
                return Moment(change_ms);
            }
            // Short windows go on through a repeated hour. Longer ones absorb it.
            if self.length.nominal().0 <= repeated_ms {
                boundary = self.next_boundary(change_ms + offset_ms - 1);
            }
        }
        Moment(boundary - offset_ms)
    }

    /// The first boundary after `wall_ms`, both in wall-clock milliseconds since 1970.
    fn next_boundary(self, wall_ms: i64) -> i64 {
        match self.length {
            Length::Exact(Millis(step)) => {
                wall_ms + step - (wall_ms - midnight(self.origin)).rem_euclid(step)
            }
            Length::Months(step) => {
                let today = Offset::UTC.to_datetime(timestamp(wall_ms));
                let months = i64::from(today.year() - self.origin.year()) * 12
                    + i64::from(today.month() - self.origin.month());
                // Each is counted from the origin, so the 31st comes back after a shorter month.
                let after = |months: i64| {
                    midnight(self.origin.checked_add(months.months()).expect(IN_RANGE))
                };
                let latest = months - months.rem_euclid(step);
                Some(after(latest))
                    .filter(|&boundary| boundary > wall_ms)
                    .unwrap_or_else(|| after(latest + step))
            }
        }
    }
}

fn midnight(date: Date) -> i64 {
    Offset::UTC
        .to_timestamp(date.into())
        .expect(IN_RANGE)
        .as_millisecond()
}

fn timestamp(unix_ms: i64) -> Timestamp {
    Timestamp::from_millisecond(unix_ms).expect(IN_RANGE)
}

fn millis(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * 1000
}
