//! A bucket's books.
//!
//! At a rate of `count` units per `period_us`, the level is kept in parts of 1 / `period_us` of a
//! unit. Each microsecond then drains exactly `count` parts, so no fraction is ever rounded away.

use super::division::div_ceil;
use super::drag::Drag;
use super::flow::{Flow, Style};
use super::guests::Guests;
use super::warmth::Warmth;
use crate::algorithms::meter::{Meter, Slowdown, Verdict};
use crate::units::{MAX_USAGE, Millis, Moment, Now, Rate};

#[derive(Clone, Copy, Debug)]
pub struct Bucket {
    /// In parts, as of `as_of_us`.
    pub level: u128,
    pub as_of_us: i64,
    pub style: Style,
    pub rate: Rate,
    /// That of its last own call. Zero if it is not known, since format 1 does not store it.
    pub capacity: u64,
    /// Format 1 stores a scaled rate in place of the rule's, so any rate may claim such a bucket.
    pub is_unclaimed: bool,
    /// When the first ticket since it was last full began, in microseconds, or else zero.
    pub generation: u64,
    pub guests: Option<Guests>,
    pub drag: Option<Drag>,
    /// That of the call that is being judged.
    pub(super) patience: Millis,
}

impl Bucket {
    #[inline]
    pub fn new(flow: &Flow, now: Now) -> Self {
        Self::stored(flow.style, flow.rate, 0, now.us)
    }

    #[inline]
    pub fn stored(style: Style, rate: Rate, level: u128, as_of_us: i64) -> Self {
        Self {
            level,
            as_of_us,
            style,
            rate,
            capacity: 0,
            is_unclaimed: false,
            generation: 0,
            guests: None,
            drag: None,
            patience: Millis::ZERO,
        }
    }

    /// A bucket that is full again at `full_us`, and at worst empty now. Also tells whether the
    /// time had to be brought forward for that.
    pub fn full_at(full_us: i64, capacity: u64, flow: &Flow, now: Now) -> (Self, bool) {
        let mut bucket = Self::new(flow, now);
        let missing = bucket.at_full_rate((full_us - now.us).max(0));
        bucket.level = missing.min(bucket.parts(capacity));
        (bucket, bucket.level < missing)
    }

    #[inline(always)]
    pub fn keeps(&self, flow: &Flow) -> bool {
        self.style == flow.style && (self.rate == flow.rate || self.rate.same_speed(flow.rate))
    }

    #[inline]
    pub fn may_keep(&self, flow: &Flow) -> bool {
        self.is_unclaimed && self.style == flow.style
    }

    /// Sets the MAXWAIT by which it judges.
    #[inline]
    pub fn expect(&mut self, flow: &Flow) {
        self.patience = flow.patience();
    }

    /// Takes on the numbers of a call of its own pace. Returns whether that changes how it refills.
    #[inline(always)]
    pub fn adopt(&mut self, flow: &Flow, capacity: u64, now: Now) -> bool {
        let mut changed = self.is_unclaimed;
        if self.is_unclaimed {
            let level = self.parts_under(flow.rate, self.level);
            *self = Self {
                level,
                patience: self.patience,
                ..Self::new(flow, now)
            };
        }
        changed |= self.cut_guests_to(capacity);
        self.capacity = capacity;
        changed
    }

    /// Takes on the scales and the warm-up of such a call. Returns whether they are news to it.
    #[inline]
    pub fn adopt_drag(&mut self, flow: &Flow, slowdowns: &[Option<Slowdown>; 2], now: Now) -> bool {
        if self.drag.is_none() && slowdowns.iter().all(Option::is_none) && flow.warm_up.is_none() {
            return false;
        }
        let (is_in_use, drag) = (self.level > 0, self.drag.get_or_insert_default());
        let mut changed = std::mem::replace(&mut drag.slowdowns, *slowdowns) != *slowdowns;
        if drag.warmth.map(|warmth| warmth.length) != flow.warm_up {
            drag.warmth = flow.warm_up.map(|length| match drag.warmth {
                Some(warmth) => warmth.stretched(length, now.ms),
                None => Warmth::new(length, is_in_use, now.ms),
            });
            changed = true;
        }
        self.drag.take_if(|drag| !drag.has_effect());
        changed && is_in_use
    }

    /// Follows a change of the key's own scale.
    pub fn slow_down(&mut self, slowdown: Option<Slowdown>) {
        self.drag.get_or_insert_default().slowdowns[0] = slowdown;
        self.drag.take_if(|drag| !drag.has_effect());
    }

    /// The part of `limit` that a warm-up leaves.
    #[inline(always)]
    pub fn limit_in_force(&self, limit: u64) -> u64 {
        self.warmth()
            .map_or(limit, |warmth| warmth.part_of(limit, Millis::ZERO))
    }

    /// The bucket as it would be had nothing slowed it.
    #[inline(always)]
    pub fn unhindered(&self) -> Self {
        let held_back = self.drag.map_or(0, |drag| drag.held_back);
        Self {
            level: self.level.saturating_sub(held_back),
            drag: None,
            ..*self
        }
    }

    /// Leaves a queue's turns empty up to `delay` from now, when the call that is joining leaves.
    pub fn skip_to(&mut self, delay: Millis) {
        if self.style == Style::Leaky {
            self.level = self
                .level
                .max(self.drained_in(delay))
                .min(self.parts(MAX_USAGE));
        }
    }

    /// Tells a warm-up that a call was turned away. Returns whether that must be stored.
    #[inline(always)]
    pub fn note_denial(&mut self, wait: Millis, now: Now) -> bool {
        let Some(mut warmth) = self.warmth() else {
            return false;
        };
        let is_news = warmth.deny(wait, now.ms);
        self.set_warmth(warmth);
        is_news
    }

    #[inline]
    pub fn parts(&self, units: u64) -> u128 {
        u128::from(units) * u128::from(self.rate.period_us())
    }

    #[inline(always)]
    fn warmth(&self) -> Option<Warmth> {
        self.drag?.warmth
    }

    #[inline(always)]
    fn set_warmth(&mut self, warmth: Warmth) {
        if let Some(drag) = &mut self.drag {
            drag.warmth = Some(warmth);
        }
    }

    #[inline(always)]
    pub(super) fn parts_under(&self, rate: Rate, parts: u128) -> u128 {
        let (from, to) = (self.parts(1), u128::from(rate.period_us()));
        parts / from * to + (parts % from * to).div_ceil(from)
    }

    #[inline]
    pub(super) fn at_full_rate(&self, micros: i64) -> u128 {
        u128::from(micros as u64) * u128::from(self.rate.count())
    }

    #[inline(always)]
    fn drained_in(&self, time: Millis) -> u128 {
        let micros = time.0 as u128 * 1000;
        match self.drag {
            None => micros.saturating_mul(self.rate.count().into()),
            Some(drag) => drag.drained(self.rate.count(), self.as_of_us, micros).0,
        }
    }

    #[inline(always)]
    fn time_to_drain(&self, parts: u128) -> Millis {
        let millis = match self.drag {
            _ if parts == 0 => return Millis::ZERO,
            None => div_ceil(parts, self.at_full_rate(1000)),
            Some(drag) => div_ceil(
                drag.micros_to_drain(self.rate.count(), self.as_of_us, parts),
                1000,
            ),
        };
        Millis(millis.min(Millis::MAX_REPORTED.0 as u128) as i64)
    }

    #[inline(always)]
    fn judge_by(&self, cost: u64, limit: u64) -> Verdict {
        let overflow = match cost {
            0 => 0,
            _ if cost > limit => return Verdict::NEVER,
            _ => self.level.saturating_sub(self.parts(limit - cost)),
        };
        let until_room = self.time_to_drain(overflow);
        // A token call may wait for its room. A queued one needs room now, and waits for its turn.
        let (delay, least_wait) = match self.style {
            Style::Token => (until_room, Millis::ZERO),
            Style::Leaky => (self.time_to_drain(self.level), until_room),
        };
        let wait = if cost == 0 {
            Millis::ZERO
        } else {
            least_wait.max(delay - self.patience)
        };
        Verdict { wait, delay }
    }

    /// The limit grows while a denied call waits, so the wait is found by bisection.
    #[cold]
    fn judge_while_warming(self, warmth: Warmth, cost: u64, limit: u64) -> Verdict {
        let after = |busy: Millis| self.judge_by(cost, warmth.part_of(limit, busy));
        let now = after(Millis::ZERO);
        if now.fits() || cost > limit {
            return now;
        }
        let (mut early, mut late) = (
            Millis::ZERO,
            now.wait.min(warmth.length.max(after(warmth.length).wait)),
        );
        while late - early > Millis(1) {
            let middle = early + Millis((late - early).0 / 2);
            *if after(middle).wait <= middle {
                &mut late
            } else {
                &mut early
            } = middle;
        }
        Verdict { wait: late, ..now }
    }

    #[inline(always)]
    pub(super) fn take_out(&mut self, parts: u128) -> u64 {
        let parts = parts.min(self.level);
        self.level -= parts;
        self.fit_shares();
        div_ceil(parts, self.parts(1)) as u64
    }

    /// No share of the level is larger than the level.
    #[inline(always)]
    pub(super) fn fit_shares(&mut self) {
        if self.level == 0 {
            self.generation = 0;
        }
        if let Some(guests) = &mut self.guests {
            guests.parts = guests.parts.min(self.level);
            if guests.parts == 0 {
                self.guests = None;
            }
        }
        if let Some(drag) = &mut self.drag {
            drag.held_back = drag.held_back.min(self.level);
            if self.level == 0 {
                drag.progress = 0;
            }
            if !drag.has_effect() {
                self.drag = None;
            }
        }
    }

    /// Whether units that were taken then have refilled, even if they emptied the bucket.
    #[inline(always)]
    pub(super) fn has_forgotten(&self, taken: Moment, now: Now) -> bool {
        let ago_us = taken.until(now.ms).0 * 1000;
        self.capacity > 0 && self.at_full_rate(ago_us) > self.parts(self.capacity)
    }
}

impl Meter for Bucket {
    #[inline(always)]
    fn advance(&mut self, now: Now) -> bool {
        let elapsed_us = now.us - self.as_of_us;
        let most = self.at_full_rate(elapsed_us.max(0));
        let mut drained = most;
        if let Some(mut drag) = self.drag {
            (drained, drag.progress) =
                drag.drained(self.rate.count(), self.as_of_us, elapsed_us.max(0) as u128);
            drag.held_back = drag.held_back.saturating_add(most).saturating_sub(drained);
            drag.advance(Moment(self.as_of_us / 1000), now.ms);
            self.drag = Some(drag);
        }
        if let (Some(guests), 0) = (&mut self.guests, self.capacity) {
            guests.refilled = guests.refilled.saturating_add(drained);
        }
        self.level = self.level.saturating_sub(drained);
        self.as_of_us = now.us;
        self.fit_shares();
        elapsed_us < 0
    }

    #[inline(always)]
    fn used(&self) -> u64 {
        div_ceil(self.level, self.parts(1)) as u64
    }

    #[inline(always)]
    fn is_blank(&self) -> bool {
        self.level == 0
            && self
                .warmth()
                .is_none_or(|warmth| warmth.cold_from.0 <= self.as_of_us / 1000)
    }

    #[inline(always)]
    fn reset(&self, _now: Now) -> Millis {
        self.time_to_drain(self.level)
    }

    #[inline(always)]
    fn lifetime(&self, now: Now) -> Millis {
        let until_cold = self
            .warmth()
            .map_or(Millis::ZERO, |warmth| now.ms.until(warmth.cold_from));
        self.reset(now).max(until_cold)
    }

    /// Most buckets refill within a minute or within their rate's period, which is the guess for
    /// one whose capacity is not known.
    fn horizon(&self) -> Millis {
        match self.capacity {
            0 => self
                .time_to_drain(self.parts(self.rate.count()))
                .max(Millis::MINUTE),
            capacity => self.time_to_drain(self.parts(capacity)),
        }
    }

    #[inline(always)]
    fn judge(&self, cost: u64, limit: u64, _now: Now) -> Verdict {
        match self.warmth() {
            Some(warmth) => self.judge_while_warming(warmth, cost, limit),
            None => self.judge_by(cost, limit),
        }
    }

    #[inline(always)]
    fn room(&self, limit: u64) -> u64 {
        let level = match self.style {
            Style::Token => self.level.saturating_sub(self.drained_in(self.patience)),
            Style::Leaky if self.time_to_drain(self.level) > self.patience => return 0,
            Style::Leaky => self.level,
        };
        self.limit_in_force(limit)
            .saturating_sub(Self { level, ..*self }.used())
    }

    #[inline(always)]
    fn charge(&mut self, units: u64, now: Now) {
        self.level = (self.level + self.parts(units)).min(self.parts(MAX_USAGE));
        if let Some(mut warmth) = self.warmth() {
            warmth.refresh_rate();
            self.set_warmth(warmth);
            warmth.admit(self.reset(now), now.ms);
            self.set_warmth(warmth);
        }
    }

    fn charge_guest(&mut self, units: u64, _now: Now) {
        self.add_guests(units);
    }

    /// A queue gives nothing back: the turns behind are promised.
    #[inline(always)]
    fn refund(&mut self, units: u64, taken: Moment, now: Now) -> u64 {
        if self.style == Style::Leaky || self.has_forgotten(taken, now) {
            return 0;
        }
        self.take_out(self.parts(units))
    }

    fn refund_guest(&mut self, units: u64, taken: Moment, now: Now) -> u64 {
        self.refund_guest_parts(self.parts(units), taken, now)
    }

    fn clear(&mut self) {
        (self.level, self.generation, self.guests, self.drag) = (0, 0, None, None);
    }

    /// Its speed, to 64 bits, however the rate was spelled.
    fn mark(&self) -> u64 {
        let speed = (u128::from(self.rate.count()) << 64) / self.parts(1);
        (speed >> 64) as u64 ^ speed as u64
    }

    fn pace(&self) -> Option<String> {
        Some(self.rate.to_string())
    }
}
