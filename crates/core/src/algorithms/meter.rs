//! The operations that every algorithm's books offer.

use crate::units::{Millis, Moment, Now};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Until the same call would be admitted: zero if it is now.
    pub wait: Millis,
    /// Until the call could act, were it admitted now.
    pub delay: Millis,
}

impl Verdict {
    pub const FITS: Self = Self::waiting(Millis::ZERO);
    pub const NEVER: Self = Self::waiting(Millis::NEVER);

    pub const fn waiting(wait: Millis) -> Self {
        Self {
            wait,
            delay: Millis::ZERO,
        }
    }

    #[inline]
    pub fn fits(self) -> bool {
        self.wait == Millis::ZERO
    }
}

/// A share of a limit and its rate that is in force for a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slowdown {
    /// From 1 to `WHOLE`.
    pub millionths: u64,
    pub until: Moment,
}

impl Slowdown {
    pub const WHOLE: u64 = 1_000_000;

    /// The product of those that are in force at a moment.
    #[inline]
    pub fn share_at(slowdowns: &[Option<Self>; 2], moment: Moment) -> u64 {
        let share = |slowdown: Option<Self>| match slowdown {
            Some(slowdown) if moment < slowdown.until => slowdown.millionths,
            _ => Self::WHOLE,
        };
        Self::part_of(share(slowdowns[0]), share(slowdowns[1]))
    }

    /// Rounded down, but never to 0.
    #[inline]
    pub fn part_of(whole: u64, millionths: u64) -> u64 {
        let part = match whole.checked_mul(millionths) {
            Some(product) => product / Self::WHOLE,
            None => (u128::from(whole) * u128::from(millionths) / u128::from(Self::WHOLE)) as u64,
        };
        part.max(whole.min(1))
    }
}

/// One pace's count of a key's usage. All but `advance` expect it to have been advanced to `now`.
pub trait Meter {
    /// Lets time pass. If the clock has stepped back to before the last write, no time has
    /// passed, and this returns true.
    fn advance(&mut self, now: Now) -> bool;

    /// Units in use, rounded up.
    fn used(&self) -> u64;

    /// Whether a new meter would do as well.
    fn is_blank(&self) -> bool {
        self.used() == 0
    }

    /// Time until nothing is in use, rounded up.
    fn reset(&self, now: Now) -> Millis;

    /// Time until it is blank.
    fn lifetime(&self, now: Now) -> Millis {
        self.reset(now)
    }

    /// A window, or a full refill.
    fn horizon(&self) -> Millis;

    /// Decides without changing anything. A cost of 0 always fits.
    fn judge(&self, cost: u64, limit: u64, now: Now) -> Verdict;

    /// The largest cost that fits.
    fn room(&self, limit: u64) -> u64 {
        limit.saturating_sub(self.used())
    }

    /// Records a call of this pace, past the limit if need be. `units` is above zero.
    fn charge(&mut self, units: u64, now: Now);

    /// Records a call of another pace.
    fn charge_guest(&mut self, units: u64, now: Now) {
        self.charge(units, now);
    }

    /// Gives back units that were taken at or before `taken`, and returns how many there were.
    fn refund(&mut self, units: u64, taken: Moment, now: Now) -> u64;

    /// Gives back units that a call of another pace took.
    fn refund_guest(&mut self, units: u64, taken: Moment, now: Now) -> u64 {
        self.refund(units, taken, now)
    }

    /// Forgets the usage, and keeps the pace.
    fn clear(&mut self);

    /// What a ticket knows it by.
    fn mark(&self) -> u64;

    /// The pace as a rule would spell it, if it has one and that is known.
    fn pace(&self) -> Option<String>;
}
