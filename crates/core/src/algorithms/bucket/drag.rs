//! What makes a bucket drain at less than its rate: scales, which lapse, and a warm-up.
//!
//! Progress is counted in millionths of a part, so no fraction is rounded away here either.

use super::division::div_ceil;
use super::warmth::Warmth;
use crate::algorithms::meter::Slowdown;
use crate::units::Moment;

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
    pub fn drained(&self, count: u64, mut from_us: i64, mut micros: u128) -> (u128, u64) {
        let mut total = u128::from(self.progress);
        while micros > 0 {
            let (speed, length) = self.stretch(count, from_us);
            let spent = length.map_or(micros, |length| micros.min(length as u128));
            total = total.saturating_add(spent.saturating_mul(speed));
            (from_us, micros) = (from_us + length.unwrap_or(0), micros - spent);
        }
        match u64::try_from(total) {
            Ok(total) => ((total / Slowdown::WHOLE).into(), total % Slowdown::WHOLE),
            Err(_) => (total / WHOLE, (total % WHOLE) as u64),
        }
    }

    /// The microseconds that `parts` take to drain, rounded up.
    pub fn micros_to_drain(&self, count: u64, from_us: i64, parts: u128) -> u128 {
        let mut left = parts
            .saturating_mul(WHOLE)
            .saturating_sub(self.progress.into());
        let mut micros = 0;
        loop {
            let (speed, length) = self.stretch(count, from_us + micros);
            let needed = div_ceil(left, speed);
            match length {
                Some(length) if needed > length as u128 => {
                    (left, micros) = (left - length as u128 * speed, micros + length);
                }
                _ => return needed.saturating_add(micros as u128),
            }
        }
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

    /// The millionths of a part that drain each microsecond from `start_us` on, and for how many
    /// microseconds, unless that is for good.
    #[inline(always)]
    fn stretch(&self, count: u64, start_us: i64) -> (u128, Option<i64>) {
        let (start, mut length) = (Moment(start_us / 1000), None::<i64>);
        for slowdown in &self.slowdowns {
            if let Some(Slowdown { until, .. }) = *slowdown
                && start < until
            {
                length = Some(length.unwrap_or(i64::MAX).min(until.0 * 1000 - start_us));
            }
        }
        let mut share = Slowdown::share_at(&self.slowdowns, start);
        if let Some(warmth) = &self.warmth {
            share = Slowdown::part_of(share, warmth.rate_share);
        }
        (u128::from(count) * u128::from(share), length)
    }
}
