//! Moments and lengths of the server's clock.

use std::fmt::{self, Display};
use std::ops::{Add, Sub};

/// A Unix time in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub i64);

/// A length of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Millis(pub i64);

impl Moment {
    /// In the year 6429: past every clock, and inside both the calendar and six bytes.
    pub const LAST: Self = Self(1 << 47);

    pub fn until(self, later: Self) -> Millis {
        (later - self).max(Millis::ZERO)
    }
}

impl Millis {
    pub const ZERO: Self = Self(0);
    pub const SECOND: Self = Self(1000);
    pub const MINUTE: Self = Self(60_000);
    pub const DAY: Self = Self(86_400_000);

    /// The longest duration: ten calendar years with three leap days.
    pub const MAX_TYPED: Self = Self(3653 * Self::DAY.0);

    /// The longest time in a reply: the largest integer that every client's numbers hold exactly.
    pub const MAX_REPORTED: Self = Self((1 << 53) - 1);

    /// The wait of a call that can never be admitted.
    pub const NEVER: Self = Self(i64::MAX);
}

impl Add<Millis> for Moment {
    type Output = Self;

    #[inline]
    fn add(self, length: Millis) -> Self {
        Self(self.0 + length.0)
    }
}

impl Sub<Millis> for Moment {
    type Output = Self;

    #[inline]
    fn sub(self, length: Millis) -> Self {
        Self(self.0 - length.0)
    }
}

impl Sub for Moment {
    type Output = Millis;

    #[inline]
    fn sub(self, earlier: Self) -> Millis {
        Millis(self.0 - earlier.0)
    }
}

impl Add for Millis {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Millis {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

/// In the largest unit that holds it whole, as a rule would spell it.
impl Display for Millis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let units = [
            (Self::DAY.0, "d"),
            (3_600_000, "h"),
            (60_000, "m"),
            (1000, "s"),
        ];
        let whole = units.into_iter().find(|(size, _)| self.0 % size == 0);
        let (size, name) = whole.unwrap_or((1, "ms"));
        write!(f, "{}{name}", self.0 / size)
    }
}

/// The length of a window, which the calendar may have a say in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Exact(Millis),
    Months(i64),
}

impl Length {
    pub const MAX_MONTHS: i64 = 120;

    /// Months count at their longest.
    pub fn nominal(self) -> Millis {
        match self {
            Self::Exact(length) => length,
            Self::Months(months) => Millis((months / 12 * 366 + months % 12 * 31) * Millis::DAY.0),
        }
    }
}

/// One reading of the clock.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    /// Unix microseconds.
    pub us: i64,
    pub ms: Moment,
}

impl Now {
    /// In the year 3111. Stored times and calendars have room for ten years more.
    const LAST_US: i64 = 1 << 55;

    #[inline]
    pub fn from_micros(us: i64) -> Self {
        let us = us.clamp(0, Self::LAST_US);
        Self {
            us,
            ms: Moment(us / 1000),
        }
    }
}

/// The stretch `[start, end)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: Moment,
    pub end: Moment,
}

impl Span {
    pub fn starting(now: Now, length: Millis) -> Self {
        Self {
            start: now.ms,
            end: now.ms + length,
        }
    }

    pub fn length(self) -> Millis {
        self.end - self.start
    }

    #[inline]
    pub fn left(self, now: Now) -> Millis {
        now.ms.until(self.end)
    }

    #[inline]
    pub fn is_over(self, now: Now) -> bool {
        self.end <= now.ms
    }

    /// Starts the span again now if the clock has stepped back to before it, so that what is left
    /// of it never exceeds its length. Returns whether it moved.
    #[inline]
    pub fn follow_clock(&mut self, now: Now) -> bool {
        let stepped = now.ms < self.start;
        if stepped {
            *self = Self::starting(now, self.length());
        }
        stepped
    }
}

/// The server's clock with its steps back taken out, for books whose times are also kept in tickets
/// and so cannot be moved.
#[derive(Clone, Copy, Debug)]
pub struct SteadyClock {
    pub now: Moment,
    /// How far it is ahead of the server's clock.
    pub lead: Millis,
}

impl SteadyClock {
    pub fn new(now: Now) -> Self {
        Self {
            now: now.ms,
            lead: Millis::ZERO,
        }
    }

    /// Returns whether the server's clock has stepped back.
    pub fn advance(&mut self, now: Now) -> bool {
        let stepped = now.ms + self.lead < self.now;
        self.now = self.now.max(now.ms + self.lead).min(Moment::LAST);
        self.lead = self.now - now.ms;
        stepped
    }
}
