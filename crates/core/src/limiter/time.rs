//! Moments and stretches of the server's clock.

pub const DAY_MS: i64 = 86_400_000;

/// One reading of the clock, as Unix time.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub us: i64,
    pub ms: i64,
}

impl Now {
    /// In the year 3111. Stored times and calendars have room for ten years more.
    const LAST_US: i64 = 1 << 55;

    pub fn from_micros(us: i64) -> Self {
        let us = us.clamp(0, Self::LAST_US);
        Self { us, ms: us / 1000 }
    }
}

/// The stretch `[start_ms, end_ms)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start_ms: i64,
    pub end_ms: i64,
}

impl Span {
    pub fn starting(now: Now, length_ms: i64) -> Self {
        Self {
            start_ms: now.ms,
            end_ms: now.ms + length_ms,
        }
    }

    pub fn left_ms(self, now: Now) -> i64 {
        (self.end_ms - now.ms).max(0)
    }

    /// Starts the span again now if the clock has stepped back to before it, so that what is left
    /// of it never exceeds its length. Returns whether it moved.
    pub fn follow_clock(&mut self, now: Now) -> bool {
        let stepped = now.ms < self.start_ms;
        if stepped {
            *self = Self::starting(now, self.end_ms - self.start_ms);
        }
        stepped
    }
}
