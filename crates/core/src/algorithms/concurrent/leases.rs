//! The books of a concurrency limit.

use super::slots::{Slot, Slots};
use crate::algorithms::meter::{Meter, Verdict};
use crate::units::{MAX_COUNT, Millis, Moment, Now, SteadyClock};

#[derive(Clone, Debug)]
pub struct Leases<'a> {
    /// Tells them from the leases that the key had before a reset.
    pub generation: u64,
    pub clock: SteadyClock,
    pub held: u64,
    /// The slots that hold any.
    pub seconds: usize,
    pub slots: Slots<'a>,
}

/// What a ticket keeps of its lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    pub generation: u64,
    pub end: Moment,
}

impl Leases<'_> {
    /// How many different seconds the leases of one key may lapse in, which bounds its size.
    pub const MAX_SECONDS: usize = 10_240;

    pub fn new(now: Now) -> Self {
        Self {
            generation: 0,
            clock: SteadyClock::new(now),
            held: 0,
            seconds: 0,
            slots: Slots::default(),
        }
    }

    /// Takes on a new generation if no ticket can know the old one.
    pub fn adopt(&mut self, unique: u64) {
        if self.held == 0 {
            self.generation = unique;
        }
    }

    /// `None` if that would be one second too many. `units` is above zero.
    pub fn hold(&mut self, units: u64, length: Millis) -> Option<Lease> {
        let end = self.clock.now + length;
        let found = self.slots.find(end);
        let old = found
            .ok()
            .map(|index| self.slots.get(index))
            .filter(|slot| slot.units > 0);
        if old.is_none() && self.seconds >= Self::MAX_SECONDS {
            return None;
        }
        let slot = old.map_or(Slot { end, units }, |old| Slot {
            end: end.max(old.end),
            units: old.units + units,
        });
        match found {
            Ok(index) => self.slots.set(index, slot),
            Err(index) => self.slots.insert(index, slot),
        }
        self.seconds += usize::from(old.is_none());
        self.held = (self.held + units).min(MAX_COUNT);
        Some(Lease {
            generation: self.generation,
            end,
        })
    }

    /// Returns whether the lease was still held.
    pub fn release(&mut self, lease: Lease, units: u64) -> bool {
        let is_live = lease.generation == self.generation && self.clock.now < lease.end;
        let Some(index) = self.slots.find(lease.end).ok().filter(|_| is_live) else {
            return false;
        };
        let mut slot = self.slots.get(index);
        let freed = units.min(slot.units);
        slot.units -= freed;
        self.slots.set(index, slot);
        self.held = self.held.saturating_sub(freed);
        self.seconds = self
            .seconds
            .saturating_sub(usize::from(freed > 0 && slot.units == 0));
        self.sweep();
        freed > 0
    }

    /// Frees what has lapsed, and the holes at both ends.
    fn sweep(&mut self) {
        while let Some(first) = self
            .slots
            .in_use
            .clone()
            .next()
            .map(|index| self.slots.get(index))
            && (first.units == 0 || first.end <= self.clock.now)
        {
            self.held = self.held.saturating_sub(first.units);
            self.seconds = self.seconds.saturating_sub(usize::from(first.units > 0));
            self.slots.in_use.start += 1;
        }
        while !self.slots.in_use.is_empty() && self.slots.get(self.slots.in_use.end - 1).units == 0
        {
            self.slots.in_use.end -= 1;
        }
        if self.slots.in_use.is_empty() || self.held == 0 {
            self.clear();
        }
    }
}

impl Meter for Leases<'_> {
    fn advance(&mut self, now: Now) -> bool {
        let stepped = self.clock.advance(now);
        self.sweep();
        stepped
    }

    fn used(&self) -> u64 {
        self.held
    }

    fn reset(&self, _now: Now) -> Millis {
        let ends = self
            .slots
            .held()
            .next_back()
            .into_iter()
            .chain(self.slots.unplaced);
        ends.map(|slot| self.clock.now.until(slot.end))
            .max()
            .unwrap_or_default()
    }

    fn horizon(&self) -> Millis {
        Millis::ZERO
    }

    fn judge(&self, cost: u64, limit: u64, now: Now) -> Verdict {
        if cost <= self.room(limit) {
            return Verdict::FITS;
        }
        if cost > limit {
            return Verdict::NEVER;
        }
        let mut excess = self.held + cost - limit;
        let in_the_way = self.slots.held().find(|slot| {
            excess = excess.saturating_sub(slot.units);
            excess == 0
        });
        let wait =
            in_the_way.map_or_else(|| self.reset(now), |slot| self.clock.now.until(slot.end));
        Verdict::waiting(wait.max(Millis(1)))
    }

    /// Only a ticket holds anything.
    fn charge(&mut self, _units: u64, _now: Now) {}

    fn refund(&mut self, _units: u64, _taken: Moment, _now: Now) -> u64 {
        0
    }

    fn clear(&mut self) {
        (self.held, self.seconds, self.slots.in_use) = (0, 0, 0..0);
    }

    fn mark(&self) -> u64 {
        self.generation
    }

    fn pace(&self) -> Option<String> {
        None
    }
}
