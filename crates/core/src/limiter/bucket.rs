//! The token bucket and the leaky queue, which are one level seen from two sides: what is missing
//! from the bucket is what stands in the queue.
//!
//! At a rate of `count` units per `period_us`, the level is kept in parts of 1 / `period_us` of a
//! unit. Each microsecond then drains exactly `count` parts, so no fraction is ever rounded away.

use super::rate::Rate;
use super::time::Now;
use super::usage::{Meter, Verdict};
use super::{MAX_REPORTED_MS, MAX_USAGE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Token,
    Leaky,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    pub style: Style,
    pub rate: Rate,
    /// The longest wait that an admitted call may be given.
    pub max_wait_ms: i64,
}

impl Flow {
    /// Without MAXWAIT a token call never waits, and a queued call waits as long as its turn takes.
    pub fn new(style: Style, rate: Rate, max_wait_ms: Option<i64>) -> Self {
        let default_ms = match style {
            Style::Token => 0,
            Style::Leaky => i64::MAX,
        };
        Self {
            style,
            rate,
            max_wait_ms: max_wait_ms.unwrap_or(default_ms),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Bucket {
    /// In parts, as of `as_of_us`.
    pub level: u128,
    pub as_of_us: i64,
    pub flow: Flow,
}

impl Bucket {
    pub fn new(flow: Flow, now: Now) -> Self {
        Self {
            level: 0,
            as_of_us: now.us,
            flow,
        }
    }

    /// A bucket that is full again at `full_us`, and at worst empty now. Also tells whether the
    /// time had to be brought forward for that.
    pub fn full_at(full_us: i64, capacity: u64, flow: Flow, now: Now) -> (Self, bool) {
        let mut bucket = Self::new(flow, now);
        let missing = bucket.drained_in((full_us - now.us).max(0));
        bucket.level = missing.min(bucket.parts(capacity));
        (bucket, bucket.level < missing)
    }

    pub fn is_within_bounds(&self) -> bool {
        self.level <= self.parts(MAX_USAGE)
    }

    /// Keeps the level, in units, under a new rate. Returns whether the speed changed.
    pub fn adopt(&mut self, flow: Flow) -> bool {
        let old = std::mem::replace(&mut self.flow, flow).rate;
        if old.period_us() != flow.rate.period_us() {
            let (from, to) = (u128::from(old.period_us()), self.parts(1));
            self.level = self.level / from * to + (self.level % from * to).div_ceil(from);
        }
        !old.same_speed(flow.rate)
    }

    fn parts(&self, units: u64) -> u128 {
        u128::from(units) * u128::from(self.flow.rate.period_us())
    }

    fn drained_in(&self, micros: i64) -> u128 {
        u128::from(micros as u64) * u128::from(self.flow.rate.count())
    }

    #[inline(always)]
    fn drain_ms(&self, parts: u128) -> i64 {
        if parts == 0 {
            return 0;
        }
        let millis = div_ceil(parts, self.drained_in(1000));
        millis.min(MAX_REPORTED_MS as u128) as i64
    }

    /// The parts that drain while an admitted call waits as long as it may.
    fn patience(&self) -> u128 {
        self.drained_in(self.flow.max_wait_ms).saturating_mul(1000)
    }
}

impl Meter for Bucket {
    fn advance(&mut self, now: Now) -> bool {
        let elapsed_us = now.us - self.as_of_us;
        self.level = self
            .level
            .saturating_sub(self.drained_in(elapsed_us.max(0)));
        self.as_of_us = now.us;
        elapsed_us < 0
    }

    fn is_idle(&self) -> bool {
        self.level == 0
    }

    fn used(&self) -> u64 {
        div_ceil(self.level, self.parts(1)) as u64
    }

    #[inline(always)]
    fn judge(&self, cost: u64, limit: u64, _now: Now) -> Verdict {
        let overflow = match cost {
            0 => 0,
            _ => self.level.saturating_sub(self.parts(limit - cost)),
        };
        // What the call waits for once admitted, and what must drain before it can be.
        let (ahead, blocking) = match self.flow.style {
            Style::Token => (overflow, 0),
            Style::Leaky => (self.level, overflow),
        };
        let blocking = blocking.max(ahead.saturating_sub(self.patience()));
        if blocking == 0 || cost == 0 {
            Verdict::Allowed(self.drain_ms(ahead))
        } else {
            Verdict::Denied(self.drain_ms(blocking))
        }
    }

    fn room(&self, limit: u64) -> u64 {
        let level = match self.flow.style {
            Style::Token => self.level.saturating_sub(self.patience()),
            Style::Leaky if self.level > self.patience() => return 0,
            Style::Leaky => self.level,
        };
        limit.saturating_sub(Self { level, ..*self }.used())
    }

    fn charge(&mut self, units: u64, _now: Now) {
        self.level = (self.level + self.parts(units)).min(self.parts(MAX_USAGE));
    }

    fn refund(&mut self, units: u64, _taken_ms: i64) -> bool {
        let returned = self.level.min(self.parts(units));
        self.level -= returned;
        returned > 0
    }

    fn reset_ms(&self, _now: Now) -> i64 {
        self.drain_ms(self.level)
    }
}

/// Everyday numbers fit the processor's own division, which is several times faster.
#[inline(always)]
fn div_ceil(top: u128, bottom: u128) -> u128 {
    match (u64::try_from(top), u64::try_from(bottom)) {
        (Ok(top), Ok(bottom)) => top.div_ceil(bottom).into(),
        _ => top.div_ceil(bottom),
    }
}
