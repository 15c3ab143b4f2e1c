//! The operations that every algorithm offers, and the choice between the algorithms.

use super::bucket::Bucket;
use super::fixed::Window;
use super::rule::{Algorithm, Kind};
use super::sliding::Log;
use super::time::Now;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Go ahead after this many milliseconds.
    Allowed(i64),
    /// The same call would be allowed in this many milliseconds.
    Denied(i64),
    /// The cost is above the limit.
    Never,
}

/// An algorithm's books. All but `advance` expect books that have been advanced to `now`.
pub trait Meter {
    /// Lets time pass. If the clock has stepped back to before the last write, no time has
    /// passed, and this returns true.
    fn advance(&mut self, now: Now) -> bool;

    fn is_idle(&self) -> bool;

    /// Units in use, rounded up.
    fn used(&self) -> u64;

    /// Decides without changing anything. `cost` is at most `limit`, and 0 is always allowed.
    fn judge(&self, cost: u64, limit: u64, now: Now) -> Verdict;

    /// The largest cost that `judge` allows.
    fn room(&self, limit: u64) -> u64 {
        limit.saturating_sub(self.used())
    }

    /// Records usage, past the limit if need be. `units` is above zero.
    fn charge(&mut self, units: u64, now: Now);

    /// Gives back units that were taken at or before `taken_ms`. Returns whether there were any.
    fn refund(&mut self, units: u64, taken_ms: i64) -> bool;

    /// Time until the books are idle, rounded up.
    fn reset_ms(&self, now: Now) -> i64;
}

#[derive(Clone, Debug, Default)]
pub enum Usage<'a> {
    #[default]
    None,
    Fixed(Window),
    Sliding(Log<'a>),
    Bucket(Bucket),
}

macro_rules! with_meter {
    ($usage:expr, $meter:ident => $operation:expr, else $unused:expr) => {
        match $usage {
            Usage::None => $unused,
            Usage::Fixed($meter) => $operation,
            Usage::Sliding($meter) => $operation,
            Usage::Bucket($meter) => $operation,
        }
    };
}

impl Usage<'_> {
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::None => None,
            Self::Fixed(_) => Some(Kind::Fixed),
            Self::Sliding(_) => Some(Kind::Sliding),
            Self::Bucket(bucket) => Some(bucket.flow.style.into()),
        }
    }

    /// Puts the usage under an algorithm's numbers, starting afresh if it belongs to another.
    /// Returns whether that moved the time at which it is idle.
    #[inline(always)]
    pub fn adopt(&mut self, algorithm: &Algorithm, now: Now) -> bool {
        *self = match (&mut *self, algorithm) {
            (_, Algorithm::Unlimited) => return false,
            (Self::Fixed(window), Algorithm::Fixed(period)) => return window.adopt(period, now),
            (Self::Sliding(log), &Algorithm::Sliding { window_ms, slot_ms }) => {
                return log.adopt(window_ms, slot_ms, now);
            }
            (Self::Bucket(bucket), &Algorithm::Bucket(flow)) if bucket.flow.style == flow.style => {
                return bucket.adopt(flow);
            }
            (_, Algorithm::Fixed(period)) => Self::Fixed(Window::new(period, now)),
            (_, &Algorithm::Sliding { window_ms, slot_ms }) => {
                Self::Sliding(Log::new(window_ms, slot_ms))
            }
            (_, &Algorithm::Bucket(flow)) => Self::Bucket(Bucket::new(flow, now)),
        };
        false
    }
}

impl Meter for Usage<'_> {
    #[inline(always)]
    fn advance(&mut self, now: Now) -> bool {
        let stepped = with_meter!(self, meter => meter.advance(now), else false);
        if self.is_idle() {
            *self = Self::None;
        }
        stepped
    }

    #[inline(always)]
    fn is_idle(&self) -> bool {
        with_meter!(self, meter => meter.is_idle(), else true)
    }

    #[inline(always)]
    fn used(&self) -> u64 {
        with_meter!(self, meter => meter.used(), else 0)
    }

    #[inline(always)]
    fn judge(&self, cost: u64, limit: u64, now: Now) -> Verdict {
        if cost > limit {
            return Verdict::Never;
        }
        with_meter!(self, meter => meter.judge(cost, limit, now), else Verdict::Allowed(0))
    }

    fn room(&self, limit: u64) -> u64 {
        with_meter!(self, meter => meter.room(limit), else limit)
    }

    #[inline(always)]
    fn charge(&mut self, units: u64, now: Now) {
        with_meter!(self, meter => meter.charge(units, now), else ());
    }

    fn refund(&mut self, units: u64, taken_ms: i64) -> bool {
        with_meter!(self, meter => meter.refund(units, taken_ms), else false)
    }

    #[inline(always)]
    fn reset_ms(&self, now: Now) -> i64 {
        if self.is_idle() {
            return 0;
        }
        with_meter!(self, meter => meter.reset_ms(now), else 0)
    }
}
