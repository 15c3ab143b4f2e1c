//! What makes a bucket drain at less than its rate: scales, which lapse, and a warm-up.
//!
//! Progress is counted in millionths of a part, so no fraction is rounded away here either.

use super::warmth::Warmth;
use crate::algorithms::meter::Slowdown;
use crate::units::{Millis, Moment};

const WHOLE: u128 = Slowdown::WHOLE as u128;

#[derive(Clone, Copy, Debug, Default)]
pub struct Drag {
    /// The key's scale, and its named rule's.
    pub slowdowns: [Option<Slowdown>; 2],
    pub warmth: Option<Warmth>,
    /// Millionths of the next part that have drained.
    pub progress: u64,
    /// The parts of the level that would be gone at the full rate. They start no ban.
    pub held_back: u128,
}

impl Drag {
    /// The parts that drain in `micros` from `from_us` on, and the progress after them.
    pub fn drained(&self, count: u64, from_us: i64, mut micros: u128) -> (u128, u64) {
        let mut total = u128::from(self.progress);
        for (length, share) in self.stretches(from_us) {
            let length = length.min(micros);
            total = total.saturating_add(length.saturating_mul(u128::from(count) * share));
            micros -= length;
        }
        (total / WHOLE, (total % WHOLE) as u64)
    }

    /// The microseconds that `parts` take to drain, rounded up.
    pub fn micros_to_drain(&self, count: u64, from_us: i64, parts: u128) -> u128 {
        let mut left = parts
            .saturating_mul(WHOLE)
            .saturating_sub(self.progress.into());
        let mut micros = 0u128;
        for (length, share) in self.stretches(from_us) {
            let speed = u128::from(count) * share;
            let drains = length.saturating_mul(speed);
            if left <= drains {
                return micros.saturating_add(left.div_ceil(speed));
            }
            (left, micros) = (left - drains, micros + length);
        }
        micros
    }

    /// Drops what has lapsed, and keeps each time as far ahead as it was if the clock stepped back.
    pub fn advance(&mut self, from: Moment, to: Moment) {
        let step = to.until(from);
        let shifted = |moment: Moment| (moment - step).max(Moment(0));
        for slowdown in &mut self.slowdowns {
            let moved = slowdown.map(|old| Slowdown {
                until: shifted(old.until),
                ..old
            });
            *slowdown = moved.filter(|slowdown| to < slowdown.until);
        }
        if let Some(warmth) = &mut self.warmth {
            (warmth.busy_until, warmth.cold_from) =
                (shifted(warmth.busy_until), shifted(warmth.cold_from));
            warmth.advance(from.min(to), to);
        }
    }

    #[inline(always)]
    pub fn has_effect(&self) -> bool {
        self.slowdowns[0].is_some()
            || self.slowdowns[1].is_some()
            || self.warmth.is_some()
            || self.held_back > 0
    }

    /// Each stretch of even speed, as microseconds and a share in millionths. The last has no end.
    fn stretches(&self, from_us: i64) -> impl Iterator<Item = (u128, u128)> {
        let warm = self
            .warmth
            .map_or(Slowdown::WHOLE, |warmth| warmth.rate_share);
        let mut next_us = Some(from_us);
        std::iter::from_fn(move || {
            let start_us = next_us?;
            let start = Moment(start_us / 1000);
            let lapses = self
                .slowdowns
                .iter()
                .flatten()
                .map(|slowdown| slowdown.until);
            next_us = lapses
                .filter(|&until| start < until)
                .min()
                .map(|until| until.0 * Millis::SECOND.0);
            let share = Slowdown::part_of(Slowdown::share_at(&self.slowdowns, start), warm);
            Some((
                next_us.map_or(u128::MAX, |end_us| (end_us - start_us) as u128),
                share.into(),
            ))
        })
    }
}
