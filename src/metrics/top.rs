//! The most denied keys of about the last minute, in bounded memory.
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

#[derive(Debug, Default)]
pub struct TopKeys {
    current: Summary,
    /// Newest first.
    past: VecDeque<Summary>,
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
        let summaries = || self.past.iter().chain([&self.current]);
        let mut totals = HashMap::<u64, (&[u8], u64)>::default();
        totals.reserve(summaries().map(|summary| summary.entries.len()).sum());
        for summary in summaries() {
            for (&hash, entry) in &summary.entries {
                let (_, total) = totals
                    .entry(hash)
                    .or_insert((entry.name(&summary.names), 0));
                *total = total.saturating_add(entry.seen);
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
            let mut ended = std::mem::take(&mut self.current);
            ended.evict();
            ended.entries.shrink_to_fit();
            ended.names.shrink_to_fit();
            self.past.push_front(ended);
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

    /// Leaves at most `KEPT` keys.
    #[cold]
    fn evict(&mut self) {
        if self.entries.len() <= KEPT {
            return;
        }
        let bounds = self.entries.values().map(|entry| Reverse(entry.most));
        let Reverse(floor) = *bounds.collect::<Vec<_>>().select_nth_unstable(KEPT).1;
        self.floor = floor;
        // To remove entries one by one would leave tombstones, which slow every search.
        let entries = self.entries.iter().map(|(&hash, &entry)| (hash, entry));
        let kept: Vec<_> = entries.filter(|(_, entry)| entry.most > floor).collect();
        self.entries.clear();
        let fresh = Vec::with_capacity(self.names.len());
        let old_names = std::mem::replace(&mut self.names, fresh);
        for (hash, entry) in kept {
            let name_start = self.names.len() as u32;
            self.names.extend_from_slice(entry.name(&old_names));
            self.entries.insert(
                hash,
                Entry {
                    name_start,
                    ..entry
                },
            );
        }
    }
}

impl Entry {
    fn name<'a>(&self, names: &'a [u8]) -> &'a [u8] {
        &names[self.name_start as usize..][..self.name_len as usize]
    }
}
