//! The most denied keys of about the last minute, in fixed memory.
//!
//! A key hashes to a set of eight counters. If it has none of them, it wears the weakest one down
//! by one, and takes it over at zero. A flood of rare keys therefore churns each set's weakest
//! counter and leaves the frequent keys alone. Counts can only be too low, by the denials that a
//! key spent winning its counter.

use std::hash::BuildHasher;

use arrayvec::ArrayVec;

const SETS: usize = 256;
const WAYS: usize = 8;

/// Longer keys are told apart by all their bytes, but shown by this many.
const SHOWN_LEN: usize = 256;

/// Counts cover the current tick and this many before it: 60 to 70 seconds.
const PAST_TICKS: usize = 6;
const TICK_MS: i64 = 10_000;

#[derive(Clone, Debug, Default)]
struct Set {
    fingerprints: [u32; WAYS],
    counts: [u32; WAYS],
}

#[derive(Clone, Debug, Default)]
struct Detail {
    /// The share of the count from each past tick, oldest first.
    past: [u32; PAST_TICKS],
    is_cut: bool,
    name: ArrayVec<u8, SHOWN_LEN>,
}

#[derive(Debug, Default)]
pub struct TopKeys {
    /// Both are empty until the first denial.
    sets: Vec<Set>,
    details: Vec<Detail>,
    tick: i64,
    hasher: foldhash::quality::RandomState,
}

impl TopKeys {
    pub fn count(&mut self, key: &[u8], now_ms: i64) {
        self.advance(now_ms);
        let hash = self.hasher.hash_one(key);
        let (index, fingerprint) = (hash as usize % SETS, (hash >> 32) as u32);
        let set = &mut self.sets[index];
        // Neither search branches, since a flood of rare keys makes every outcome a surprise.
        let matches = (0..WAYS).fold(0u32, |bits, way| {
            bits | u32::from(set.fingerprints[way] == fingerprint) << way
        });
        let held = (matches != 0).then(|| matches.trailing_zeros() as usize);
        let ranks = (0..WAYS).map(|way| u64::from(set.counts[way]) * WAYS as u64 + way as u64);
        let way = held.unwrap_or_else(|| ranks.fold(u64::MAX, u64::min) as usize % WAYS);
        match (held, set.counts[way]) {
            (Some(_), 1..) => set.counts[way] = set.counts[way].saturating_add(1),
            (None, 2..) => set.counts[way] -= 1,
            _ => {
                (set.fingerprints[way], set.counts[way]) = (fingerprint, 1);
                self.details[index * WAYS + way].start(key);
            }
        }
    }

    /// Up to `count` keys with their denials, most denied first.
    pub fn most_denied(&mut self, count: usize, now_ms: i64) -> Vec<(Vec<u8>, u32)> {
        self.advance(now_ms);
        let counts = self.sets.iter().flat_map(|set| set.counts);
        let mut keys: Vec<_> = counts
            .zip(&self.details)
            .filter(|&(count, _)| count > 0)
            .collect();
        keys.sort_unstable_by_key(|&(count, _)| std::cmp::Reverse(count));
        let shown = keys.into_iter().take(count);
        shown
            .map(|(count, detail)| (detail.shown_name(), count))
            .collect()
    }

    #[inline(always)]
    fn advance(&mut self, now_ms: i64) {
        let tick = now_ms / TICK_MS;
        if tick != self.tick || self.sets.is_empty() {
            self.age(tick);
        }
    }

    #[cold]
    fn age(&mut self, tick: i64) {
        let ticks = tick.abs_diff(self.tick).min(PAST_TICKS as u64 + 1);
        self.tick = tick;
        let counts = self.sets.iter_mut().flat_map(|set| &mut set.counts);
        for (count, detail) in counts
            .zip(&mut self.details)
            .filter(|(count, _)| **count > 0)
        {
            for _ in 0..ticks {
                let latest = detail
                    .past
                    .iter()
                    .fold(*count, |left, &past| left.saturating_sub(past));
                *count = count.saturating_sub(detail.past[0]);
                detail.past.copy_within(1.., 0);
                detail.past[PAST_TICKS - 1] = latest;
            }
        }
        self.sets.resize(SETS, Set::default());
        self.details.resize(SETS * WAYS, Detail::default());
    }
}

impl Detail {
    fn start(&mut self, key: &[u8]) {
        self.past = [0; PAST_TICKS];
        self.is_cut = key.len() > SHOWN_LEN;
        self.name.clear();
        let shown = &key[..key.len().min(SHOWN_LEN)];
        self.name
            .try_extend_from_slice(shown)
            .expect("the name was cut to fit");
    }

    fn shown_name(&self) -> Vec<u8> {
        [&self.name[..], if self.is_cut { b"..." } else { b"" }].concat()
    }
}
