//! A sliding window's books: a log of (time, running total), oldest first.
//!
//! With running totals, the usage of any stretch is one subtraction, and the entry that stands in
//! a call's way is one search. Nothing has to be removed when it expires.
//!
//! The log reads its stored slots in place and never writes to them. A command makes at most one
//! charge or refund, which is held as a [`Splice`] until the log is encoded.

use super::slots::{Slots, gallop};
use crate::algorithms::meter::{Meter, Verdict};
use crate::units::{MAX_USAGE, Millis, Moment, Now};

/// Units taken within one multiple of `slot` share a log entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slide {
    pub window: Millis,
    pub slot: Millis,
}

impl Slide {
    pub fn slot_for(window: Millis, buckets: u64) -> Millis {
        Millis((window.0 as u64).div_ceil(buckets) as i64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub time: Moment,
    /// All units up to and including this entry's.
    pub total: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogHeader {
    pub window: Millis,
    /// The moment from which the slots count their times.
    pub epoch: Moment,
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

#[derive(Clone, Copy, Debug)]
pub struct Log<'a> {
    pub slots: Slots<'a>,
    /// As stored. Its `first` and `end` may lag behind.
    pub stored: LogHeader,
    /// Exact, for the stored slots.
    pub header: LogHeader,
    /// Zero until a call of its own pace tells it, since format 1 does not.
    pub slot: Millis,
    expired_total: u64,
    used: u64,
    newest: Moment,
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

    #[inline]
    pub fn new(Slide { window, slot }: Slide) -> Self {
        let header = LogHeader {
            window,
            ..LogHeader::default()
        };
        Self {
            slot,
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
            slot: Millis::ZERO,
            expired_total: 0,
            used: 0,
            newest: Moment(0),
            splice: Splice::default(),
        }
    }

    /// The same entries under another window. What expired under the old one stays expired.
    pub fn heir(&self, slide: Slide, now: Now) -> Self {
        let mut heir = Self {
            slot: slide.slot,
            ..*self
        };
        heir.header.window = slide.window;
        heir.expire(now);
        heir
    }

    /// The time of the newest stored entry, before it has been advanced.
    pub fn last_stored_time(&self) -> Moment {
        self.time(self.stored_end().max(1) - 1)
    }

    #[inline(always)]
    fn stored_end(&self) -> usize {
        let in_use = |index| self.slots.total(index) != 0;
        gallop(
            self.header.end,
            self.slots.capacity(),
            Self::MAX_LAG,
            in_use,
        )
    }

    /// The running total that the live entries count on from.
    #[inline(always)]
    pub fn expired_total(&self) -> u64 {
        self.expired_total
    }

    #[inline(always)]
    pub fn newest(&self) -> Entry {
        Entry {
            time: self.newest,
            total: self.expired_total + self.used,
        }
    }

    /// The slots that differ from what is stored, and are in use.
    #[inline(always)]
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
    #[inline(always)]
    pub fn changed_entries(&self) -> impl Iterator<Item = Entry> {
        let lowered = (self.splice.resume..self.header.end).map(|index| {
            let mut entry = self.entry(index);
            entry.total = entry.total.saturating_sub(self.splice.refunded);
            entry
        });
        self.splice.inserted.into_iter().chain(lowered)
    }

    /// Visits the live entries, one for each sub-window of length `slot`.
    pub fn for_each_live(&self, slot: Millis, mut visit: impl FnMut(Entry)) {
        let kept = (self.header.first..self.splice.keep).map(|index| self.entry(index));
        let newest = kept.chain(self.changed_entries()).reduce(|entry, next| {
            let shares_slot =
                next.time - entry.time < slot && next.time < slot_end(entry.time, slot);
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
            time: self.time(index),
            total: self.slots.total(index),
        }
    }

    #[inline(always)]
    fn time(&self, index: usize) -> Moment {
        self.header.epoch + self.slots.time(index)
    }

    #[inline(always)]
    fn total_before(&self, index: usize) -> u64 {
        index
            .checked_sub(1)
            .map_or(0, |last| self.slots.total(last))
    }

    #[inline(always)]
    fn expire(&mut self, now: Now) {
        let LogHeader {
            window, first, end, ..
        } = self.header;
        let expired = |time: Moment| time + window <= now.ms;
        if expired(self.newest) {
            return self.clear();
        }
        self.header.first = gallop(first, end - 1, Self::MAX_LAG, |index| {
            expired(self.time(index))
        });
        self.expired_total = self.total_before(self.header.first);
        let used = self.total_before(end).saturating_sub(self.expired_total);
        self.used = used.min(MAX_USAGE);
    }
}

#[inline]
fn slot_end(time: Moment, slot: Millis) -> Moment {
    match slot.0 {
        ..=1 => time + Millis(1),
        length => time + Millis(length - time.0.rem_euclid(length)),
    }
}

impl Meter for Log<'_> {
    #[inline(always)]
    fn advance(&mut self, now: Now) -> bool {
        for lag in [0, Self::MAX_LAG / 2, Self::MAX_LAG - 1] {
            self.slots.prefetch(self.header.first + lag);
            self.slots.prefetch(self.header.end + lag);
        }
        let end = self.stored_end();
        if end == 0 {
            return false;
        }
        self.header.end = end;
        (self.splice.keep, self.splice.resume) = (end, end);
        let step = now.ms.until(self.time(end - 1));
        self.header.epoch = self.header.epoch - step;
        self.newest = self.time(end - 1);
        self.expire(now);
        step > Millis::ZERO
    }

    #[inline]
    fn used(&self) -> u64 {
        self.used
    }

    #[inline(always)]
    fn judge(&self, cost: u64, limit: u64, now: Now) -> Verdict {
        if cost <= self.room(limit) {
            return Verdict::FITS;
        }
        if cost > limit {
            return Verdict::NEVER;
        }
        let LogHeader {
            window, first, end, ..
        } = self.header;
        let must_expire = self.expired_total + self.used + cost - limit;
        let in_the_way = gallop(first, end - 1, 1, |index| {
            self.slots.total(index) < must_expire
        });
        Verdict::waiting((self.time(in_the_way) + window - now.ms).clamp(Millis(1), window))
    }

    #[inline(always)]
    fn charge(&mut self, units: u64, now: Now) {
        let units = units.min(MAX_USAGE - self.used);
        if units == 0 {
            return;
        }
        if self.used > 0 && now.ms < slot_end(self.newest, self.slot) {
            self.splice.keep -= 1;
        }
        self.used += units;
        self.newest = now.ms;
        self.splice.inserted = Some(self.newest());
    }

    fn refund(&mut self, units: u64, taken: Moment, _now: Now) -> u64 {
        let LogHeader { first, end, .. } = self.header;
        let after = slot_end(taken, self.slot);
        // Refunds are for recent calls, so this search starts at the newest entry.
        let later = gallop(0, end - first, 1, |back| self.time(end - 1 - back) >= after);
        let resume = end - later;
        let refundable = self.total_before(resume).saturating_sub(self.expired_total);
        let refunded = units.min(refundable).min(self.used);
        if refunded == 0 {
            return 0;
        }
        let left = self.total_before(resume) - refunded;
        let emptied = gallop(0, resume - first, 1, |back| {
            self.total_before(resume - 1 - back) >= left
        });
        let last_left = (first + emptied < resume).then(|| resume - emptied - 1);
        let inserted = last_left.map(|index| Entry {
            time: self.time(index),
            total: left,
        });
        if let (Some(entry), 0) = (inserted, later) {
            self.newest = entry.time;
        }
        self.used -= refunded;
        self.splice = Splice {
            keep: last_left.unwrap_or(first),
            inserted,
            resume,
            refunded,
        };
        refunded
    }

    #[inline]
    fn reset(&self, now: Now) -> Millis {
        let window = self.header.window;
        match self.used {
            0 => Millis::ZERO,
            _ => (self.newest + window - now.ms).clamp(Millis(1), window),
        }
    }

    fn horizon(&self) -> Millis {
        self.header.window
    }

    /// Keeps the slots, whose number tells the next entry how much room to make.
    #[inline]
    fn clear(&mut self) {
        let (window, slot) = (self.header.window, self.slot);
        *self = Self {
            slots: self.slots,
            ..Self::new(Slide { window, slot })
        };
    }

    fn mark(&self) -> u64 {
        self.header.window.0 as u64
    }

    fn pace(&self) -> Option<String> {
        Some(self.header.window.to_string())
    }
}
