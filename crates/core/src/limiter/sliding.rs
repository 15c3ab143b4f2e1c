//! The sliding window: a log of (time, running total), oldest first.
//!
//! With running totals, the usage of any stretch is one subtraction, and the entry that stands in
//! a call's way is one search. Nothing has to be removed when it expires.
//!
//! The log reads its stored slots in place and never writes to them. A command makes at most one
//! charge or refund, which is held as a [`Splice`] until the log is encoded.

use super::MAX_USAGE;
use super::slots::{Slots, gallop};
use super::time::Now;
use super::usage::{Meter, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub time_ms: i64,
    /// All units up to and including this entry's.
    pub total: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogHeader {
    pub window_ms: i64,
    /// The moment from which the slots count their times.
    pub epoch_ms: i64,
    /// The entries before this one have expired.
    pub first: usize,
    /// The slots before this one are in use.
    pub end: usize,
}

/// The log is now: the stored entries up to `keep`, then `inserted`, then the stored entries from
/// `resume` on with `refunded` taken off their totals.
#[derive(Clone, Copy, Debug, Default)]
struct Splice {
    keep: usize,
    inserted: Option<Entry>,
    resume: usize,
    refunded: u64,
}

#[derive(Clone, Debug)]
pub struct Log<'a> {
    pub slots: Slots<'a>,
    /// As stored. Its `first` and `end` may lag behind.
    pub stored: LogHeader,
    /// Exact, for the stored slots.
    pub header: LogHeader,
    slot_ms: i64,
    expired_total: u64,
    used: u64,
    newest_ms: i64,
    splice: Splice,
}

impl<'a> Log<'a> {
    /// The highest limit that is kept exactly, and the most sub-windows.
    pub const RESOLUTION: u64 = 10_000;

    /// A window overlaps one more sub-window than it is long. Only a debt makes more entries, and
    /// then the newest ones fill the limit by themselves. So the oldest may be dropped, which hands
    /// their units to the next, and no decision changes.
    pub const MAX_ENTRIES: usize = Self::RESOLUTION as usize + 1;

    /// How far the stored header's positions may lag. Rewriting them costs a second replicated
    /// command, and a reader finds the true ones within a cache line or two.
    pub const MAX_LAG: usize = 32;

    pub fn new(window_ms: i64, slot_ms: i64) -> Self {
        let header = LogHeader {
            window_ms,
            ..LogHeader::default()
        };
        Self {
            slot_ms,
            ..Self::from_stored(header, Slots::NONE)
        }
    }

    /// `header.end` is at most the slots' capacity, and `header.first` at most `header.end`.
    #[inline(always)]
    pub fn from_stored(header: LogHeader, slots: Slots<'a>) -> Self {
        Self {
            slots,
            stored: header,
            header,
            slot_ms: 1,
            expired_total: 0,
            used: 0,
            newest_ms: 0,
            splice: Splice::default(),
        }
    }

    /// What expired under the old window stays expired. Returns whether the window changed.
    pub fn adopt(&mut self, window_ms: i64, slot_ms: i64, now: Now) -> bool {
        self.slot_ms = slot_ms;
        let changed = self.header.window_ms != window_ms;
        if changed {
            self.header.window_ms = window_ms;
            self.expire(now);
        }
        changed
    }

    /// The running total that the live entries count on from.
    pub fn expired_total(&self) -> u64 {
        self.expired_total
    }

    pub fn newest(&self) -> Entry {
        Entry {
            time_ms: self.newest_ms,
            total: self.expired_total + self.used,
        }
    }

    /// The slots that differ from what is stored, and are in use.
    pub fn changed_slots(&self) -> std::ops::Range<usize> {
        let Splice {
            keep,
            inserted,
            resume,
            ..
        } = self.splice;
        keep..keep + usize::from(inserted.is_some()) + (self.header.end - resume)
    }

    /// The entries for `changed_slots`.
    pub fn changed_entries(&self) -> impl Iterator<Item = Entry> {
        let lowered = (self.splice.resume..self.header.end).map(|index| {
            let mut entry = self.entry(index);
            entry.total = entry.total.saturating_sub(self.splice.refunded);
            entry
        });
        self.splice.inserted.into_iter().chain(lowered)
    }

    /// Visits the live entries, one for each sub-window.
    #[inline(always)]
    pub fn for_each_live(&self, mut visit: impl FnMut(Entry)) {
        let kept = (self.header.first..self.splice.keep).map(|index| self.entry(index));
        let newest = kept.chain(self.changed_entries()).reduce(|entry, next| {
            let shares_slot = next.time_ms - entry.time_ms < self.slot_ms
                && next.time_ms < self.slot_end_ms(entry.time_ms);
            if !shares_slot {
                visit(entry);
            }
            next
        });
        newest.into_iter().for_each(visit);
    }

    #[inline(always)]
    fn entry(&self, index: usize) -> Entry {
        Entry {
            time_ms: self.time_ms(index),
            total: self.slots.total(index),
        }
    }

    #[inline(always)]
    fn time_ms(&self, index: usize) -> i64 {
        self.header.epoch_ms + self.slots.time(index)
    }

    #[inline(always)]
    fn total_before(&self, index: usize) -> u64 {
        index
            .checked_sub(1)
            .map_or(0, |last| self.slots.total(last))
    }

    #[inline(always)]
    fn slot_end_ms(&self, time_ms: i64) -> i64 {
        match self.slot_ms {
            1 => time_ms + 1,
            slot_ms => time_ms - time_ms.rem_euclid(slot_ms) + slot_ms,
        }
    }

    #[inline(always)]
    fn expire(&mut self, now: Now) {
        let LogHeader {
            window_ms,
            first,
            end,
            ..
        } = self.header;
        let expired = |time_ms: i64| time_ms + window_ms <= now.ms;
        if expired(self.newest_ms) {
            *self = Self::new(window_ms, self.slot_ms);
            return;
        }
        self.header.first = gallop(first, end - 1, Self::MAX_LAG, |index| {
            expired(self.time_ms(index))
        });
        self.expired_total = self.total_before(self.header.first);
        let used = self.total_before(end).saturating_sub(self.expired_total);
        self.used = used.min(MAX_USAGE);
    }
}

impl Meter for Log<'_> {
    #[inline(always)]
    fn advance(&mut self, now: Now) -> bool {
        for lag in [0, Self::MAX_LAG / 2, Self::MAX_LAG - 1] {
            self.slots.prefetch(self.header.first + lag);
            self.slots.prefetch(self.header.end + lag);
        }
        let in_use = |index| self.slots.total(index) != 0;
        let end = gallop(
            self.header.end,
            self.slots.capacity(),
            Self::MAX_LAG,
            in_use,
        );
        if end == 0 {
            return false;
        }
        self.header.end = end;
        (self.splice.keep, self.splice.resume) = (end, end);
        let step_ms = (self.time_ms(end - 1) - now.ms).max(0);
        self.header.epoch_ms -= step_ms;
        self.newest_ms = self.time_ms(end - 1);
        self.expire(now);
        step_ms > 0
    }

    fn is_idle(&self) -> bool {
        self.used == 0
    }

    fn used(&self) -> u64 {
        self.used
    }

    #[inline(always)]
    fn judge(&self, cost: u64, limit: u64, now: Now) -> Verdict {
        if cost <= self.room(limit) {
            return Verdict::Allowed(0);
        }
        let LogHeader {
            window_ms,
            first,
            end,
            ..
        } = self.header;
        let must_expire = self.expired_total + self.used + cost - limit;
        let in_the_way = gallop(first, end - 1, 1, |index| {
            self.slots.total(index) < must_expire
        });
        Verdict::Denied((self.time_ms(in_the_way) + window_ms - now.ms).clamp(1, window_ms))
    }

    #[inline(always)]
    fn charge(&mut self, units: u64, now: Now) {
        let units = units.min(MAX_USAGE - self.used);
        if units == 0 {
            return;
        }
        if self.used > 0 && now.ms < self.slot_end_ms(self.newest_ms) {
            self.splice.keep -= 1;
        }
        self.used += units;
        self.newest_ms = now.ms;
        self.splice.inserted = Some(self.newest());
    }

    fn refund(&mut self, units: u64, taken_ms: i64) -> bool {
        let LogHeader { first, end, .. } = self.header;
        let later_ms = self.slot_end_ms(taken_ms);
        // Refunds are for recent calls, so this search starts at the newest entry.
        let later = gallop(0, end - first, 1, |back| {
            self.time_ms(end - 1 - back) >= later_ms
        });
        let resume = end - later;
        let refundable = self.total_before(resume).saturating_sub(self.expired_total);
        let refunded = units.min(refundable).min(self.used);
        if refunded == 0 {
            return false;
        }
        let left = self.total_before(resume) - refunded;
        let emptied = gallop(0, resume - first, 1, |back| {
            self.total_before(resume - 1 - back) >= left
        });
        let last_left = (first + emptied < resume).then(|| resume - emptied - 1);
        let inserted = last_left.map(|index| Entry {
            time_ms: self.time_ms(index),
            total: left,
        });
        if let (Some(entry), 0) = (inserted, later) {
            self.newest_ms = entry.time_ms;
        }
        self.used -= refunded;
        self.splice = Splice {
            keep: last_left.unwrap_or(first),
            inserted,
            resume,
            refunded,
        };
        true
    }

    fn reset_ms(&self, now: Now) -> i64 {
        let window_ms = self.header.window_ms;
        (self.newest_ms + window_ms - now.ms).clamp(1, window_ms)
    }
}
