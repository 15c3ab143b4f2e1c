//! The most denied keys of about the last minute, in memory that is set aside at first use.
//!
//! Each tick has its own summary, by the Space-Saving method with evictions in batches. A key's
//! `most` is a bound on its true denials. When the summary is full, the half with the lowest bounds
//! goes, and `floor` rises to the highest of them. No key outside the summary has more denials than
//! `floor`, so a newcomer's bound starts there. To raise `floor` by one takes `KEPT` denials, and so
//! a key's count is low by at most one in `KEPT` of all denials.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::hash::BuildHasher;

use foldhash::HashMap;

const KEPT: usize = 2500;

/// Longer keys are told apart by all their bytes, but shown by this many.
const SHOWN_LEN: usize = 256;

/// The room that is set aside for each name. Only a flood of longer ones takes more.
const USUAL_NAME_LEN: usize = 40;

/// Counts cover the current tick and this many before it: 60 to 70 seconds.
const PAST_TICKS: usize = 6;
const TICK_MS: i64 = 10_000;

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// The denials since the key entered the summary.
    seen: u64,
    most: u64,
    name_start: u32,
    name_len: u32,
}

#[derive(Debug, Default)]
struct Summary {
    /// By the hash of the key.
    entries: HashMap<u64, Entry>,
    names: Vec<u8>,
    floor: u64,
}

/// What is kept of a summary: at most `KEPT` entries.
#[derive(Debug, Default)]
struct Extract {
    entries: Vec<(u64, Entry)>,
    names: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct TopKeys {
    current: Summary,
    /// Newest first.
    past: VecDeque<Extract>,
    tick_start_ms: i64,
    hasher: foldhash::fast::RandomState,
}

impl TopKeys {
    pub fn count(&mut self, key: &[u8], now_ms: i64) {
        self.add(key, 1, now_ms);
    }

    /// `denials` is at least 1.
    #[inline(always)]
    pub fn add(&mut self, key: &[u8], denials: u64, now_ms: i64) {
        self.advance(now_ms);
        let hash = self.hasher.hash_one(key);
        match self.current.entries.get_mut(&hash) {
            Some(entry) => {
                entry.seen = entry.seen.saturating_add(denials);
                entry.most = entry.most.saturating_add(denials);
            }
            None => self.current.admit(hash, key, denials),
        }
    }

    /// Up to `count` of the keys that `is_shown` accepts, with their denials, most denied first.
    pub fn most_denied(
        &mut self,
        count: usize,
        now_ms: i64,
        is_shown: impl Fn(&[u8]) -> bool,
    ) -> Vec<(&[u8], u64)> {
        self.advance(now_ms);
        let mut totals = HashMap::<u64, (&[u8], u64)>::default();
        let past_len: usize = self.past.iter().map(|tick| tick.entries.len()).sum();
        totals.reserve(past_len + self.current.entries.len());
        let mut merge = |hash, entry: &Entry, names| {
            let (_, total) = totals.entry(hash).or_insert((entry.name(names), 0));
            *total = total.saturating_add(entry.seen);
        };
        for (hash, entry) in &self.current.entries {
            merge(*hash, entry, &self.current.names);
        }
        for tick in &self.past {
            for (hash, entry) in &tick.entries {
                merge(*hash, entry, &tick.names);
            }
        }
        let mut keys: Vec<_> = totals.into_values().collect();
        keys.sort_unstable_by_key(|&(_, denials)| Reverse(denials));
        let shown = keys.into_iter().filter(|(name, _)| is_shown(name));
        shown.take(count).collect()
    }

    #[inline]
    fn advance(&mut self, now_ms: i64) {
        if !(0..TICK_MS).contains(&now_ms.wrapping_sub(self.tick_start_ms)) {
            self.age(now_ms - now_ms % TICK_MS);
        }
    }

    #[cold]
    fn age(&mut self, tick_start_ms: i64) {
        let ticks = (tick_start_ms - self.tick_start_ms).abs() / TICK_MS;
        self.tick_start_ms = tick_start_ms;
        for _ in 0..ticks.min(PAST_TICKS as i64 + 1) {
            self.past.push_front(self.current.drain());
            self.current.floor = 0;
        }
        self.past.truncate(PAST_TICKS);
    }
}

impl Summary {
    #[inline(never)]
    fn admit(&mut self, hash: u64, key: &[u8], denials: u64) {
        if self.entries.len() == 2 * KEPT {
            self.evict();
        }
        let name_start = self.names.len();
        self.names
            .extend_from_slice(&key[..key.len().min(SHOWN_LEN)]);
        if key.len() > SHOWN_LEN {
            self.names.extend_from_slice(b"...");
        }
        let entry = Entry {
            seen: denials,
            most: self.floor.saturating_add(denials),
            name_start: name_start as u32,
            name_len: (self.names.len() - name_start) as u32,
        };
        self.entries.insert(hash, entry);
    }

    #[cold]
    fn evict(&mut self) {
        let kept = self.drain();
        self.entries.extend(kept.entries);
        self.names.extend(kept.names);
    }

    /// Empties the summary, raises its floor, and returns the keys above that. To remove keys one by
    /// one would leave tombstones, which slow every search.
    fn drain(&mut self) -> Extract {
        let mut above: Vec<_> = Vec::with_capacity(self.entries.len());
        if self.entries.len() > KEPT {
            // Every key is above the floor, and in a flood nearly all are only just above it.
            self.floor = self.floor.saturating_add(1);
        }
        above.extend(
            self.entries
                .iter()
                .filter(|(_, entry)| entry.most > self.floor),
        );
        if above.len() > KEPT {
            let (_, (_, first_out), _) =
                above.select_nth_unstable_by_key(KEPT, |(_, e)| Reverse(e.most));
            self.floor = first_out.most;
            above.retain(|(_, entry)| entry.most > self.floor);
        }
        let mut kept = Extract {
            entries: Vec::with_capacity(KEPT),
            names: Vec::with_capacity(KEPT * USUAL_NAME_LEN),
        };
        for (&hash, &entry) in above {
            let name_start = kept.names.len() as u32;
            kept.names.extend_from_slice(entry.name(&self.names));
            kept.entries.push((
                hash,
                Entry {
                    name_start,
                    ..entry
                },
            ));
        }
        kept.names.shrink_to(KEPT * USUAL_NAME_LEN);
        self.entries.clear();
        self.entries.reserve(2 * KEPT);
        self.names = Vec::with_capacity(2 * KEPT * USUAL_NAME_LEN);
        kept
    }
}

impl Entry {
    fn name<'a>(&self, names: &'a [u8]) -> &'a [u8] {
        &names[self.name_start as usize..][..self.name_len as usize]
    }
}
