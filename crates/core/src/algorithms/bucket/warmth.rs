//! WARMUP. A bucket warms while it is refilling or turning calls away, and cools as fast otherwise.

use crate::algorithms::meter::Slowdown;
use crate::units::{Millis, Moment};

#[derive(Clone, Copy, Debug)]
pub struct Warmth {
    /// From cold to whole.
    pub length: Millis,
    /// From zero to `length`.
    pub gained: Millis,
    /// The share of its rate that it drains at, in millionths. Only an admission moves it, so a
    /// wait that was given stays true.
    pub rate_share: u64,
    pub busy_until: Moment,
    /// One `length` after the last call.
    pub cold_from: Moment,
}

impl Warmth {
    pub fn new(length: Millis, is_warm: bool, now: Moment) -> Self {
        let mut warmth = Self {
            length,
            gained: if is_warm { length } else { Millis::ZERO },
            rate_share: 0,
            busy_until: now,
            cold_from: if is_warm { now + length } else { now },
        };
        warmth.refresh_rate();
        warmth
    }

    /// As warm, under another WARMUP.
    pub fn stretched(self, length: Millis, now: Moment) -> Self {
        let gained = i128::from(self.gained.0) * i128::from(length.0) / i128::from(self.length.0);
        let cold_from = self.cold_from.min(now + length);
        Self {
            length,
            gained: Millis(gained.min(length.0.into()) as i64),
            cold_from,
            ..self
        }
    }

    pub fn advance(&mut self, from: Moment, to: Moment) {
        let idle_from = self.busy_until.clamp(from, to);
        let peak = (self.gained + (idle_from - from)).min(self.length);
        // Without the pause, a load that just drains between bursts would never reach the whole.
        let cooled = (self.busy_until + Millis(self.length.0 / 100))
            .max(from)
            .until(to);
        self.gained = if to >= self.cold_from {
            Millis::ZERO
        } else {
            (peak - cooled).max(Millis::ZERO)
        };
    }

    /// The part of `limit` that is in force after `busy` more time under load: a third when cold.
    pub fn part_of(&self, limit: u64, busy: Millis) -> u64 {
        let (gained, length) = (
            (self.gained + busy).min(self.length).0 as u128,
            self.length.0 as u128,
        );
        let cold = (limit / 3).max(limit.min(1));
        cold + ((u128::from(limit - cold) * gained + length / 2) / length) as u64
    }

    pub fn refresh_rate(&mut self) {
        // One more, so that a third is not rounded down to less.
        self.rate_share = (self.part_of(Slowdown::WHOLE, Millis::ZERO) + 1).min(Slowdown::WHOLE);
    }

    /// An admitted call keeps the bucket busy until it has refilled.
    pub fn admit(&mut self, refill: Millis, now: Moment) {
        self.busy_until = self.busy_until.max(now + refill).min(Moment::LAST);
        self.cold_from = self.cold_from.max(now + self.length).min(Moment::LAST);
    }

    /// A denied call keeps it busy until a little after the retry. Returns whether that is news.
    pub fn deny(&mut self, wait: Millis, now: Moment) -> bool {
        let grace = Millis(self.length.0 / 20 + 1);
        let needed = (now + wait + grace).min(Moment::LAST);
        let is_news = self.busy_until.min(self.cold_from) < needed;
        if is_news {
            self.admit(wait + grace + grace, now);
            self.cold_from = self.cold_from.max(needed + grace).min(Moment::LAST);
        }
        is_news
    }
}
