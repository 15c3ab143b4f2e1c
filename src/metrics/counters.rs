//! Counts of decisions: in total, by algorithm and by named rule.

use super::eviction::EvictionWatch;
use super::top::TopKeys;
use redis_rl_core::{Kind, Outcome};

#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    allowed: u64,
    denied: u64,
    shadow_denied: u64,
    bans: u64,
    errors: u64,
    units: u64,
}

impl Counters {
    pub fn fields(&self) -> [(&'static str, u64); 6] {
        [
            ("allowed", self.allowed),
            ("denied", self.denied),
            ("shadow_denied", self.shadow_denied),
            ("bans", self.bans),
            ("errors", self.errors),
            ("units", self.units),
        ]
    }

    #[inline(always)]
    fn add(&mut self, admitted: bool, outcome: Outcome, units: u64) {
        self.allowed = self.allowed.wrapping_add(admitted.into());
        self.units = self.units.wrapping_add(units);
        if outcome.denied || outcome.shadow_denied {
            self.denied += u64::from(outcome.denied);
            self.shadow_denied += u64::from(outcome.shadow_denied);
            self.bans += u64::from(outcome.started_ban);
        }
    }
}

/// The lines that a limit is counted on.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub kind: Kind,
    /// The position of its named rule.
    pub rule: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Metrics {
    pub total: Counters,
    /// In the order of `Kind::ALL`.
    pub by_algorithm: [Counters; Kind::ALL.len()],
    /// In the order of the rule table.
    pub by_rule: Vec<Counters>,
    pub top: TopKeys,
    pub eviction: EvictionWatch,
}

impl Metrics {
    /// Counts one call: once in the total, and once for each of its limits, with its cost.
    #[inline(always)]
    pub fn count_call<'a>(
        &mut self,
        admitted: bool,
        limits: impl Iterator<Item = (Source, Outcome, u64, impl FnOnce() -> &'a [u8])>,
        now_ms: i64,
    ) {
        let mut call = Outcome {
            denied: !admitted,
            ..Outcome::default()
        };
        let mut all_units = 0u64;
        for (source, outcome, cost, key) in limits {
            let units = if admitted { cost } else { 0 };
            all_units = all_units.wrapping_add(units);
            self.update(source, |counters| counters.add(admitted, outcome, units));
            if outcome.denied || outcome.shadow_denied {
                call.shadow_denied |= outcome.shadow_denied;
                self.total.bans += u64::from(outcome.started_ban);
                self.top.count(key(), now_ms);
            }
        }
        self.total.add(admitted, call, all_units);
    }

    /// Counts denials that an edge answered by itself.
    pub fn tally(&mut self, source: Source, key: &[u8], denials: u64, now_ms: i64) {
        // However much is reported, a counter keeps room for the denials of real calls.
        let add = |counters: &mut Counters| {
            counters.denied += denials.min((1_u64 << 62).saturating_sub(counters.denied));
        };
        self.update(source, add);
        add(&mut self.total);
        if denials > 0 {
            self.top.add(key, denials, now_ms);
        }
    }

    pub fn count_error(&mut self, source: Option<Source>) {
        self.total.errors += 1;
        if let Some(source) = source {
            self.update(source, |counters| counters.errors += 1);
        }
    }

    /// Follows a new rule table. Each item is where that rule stood in the old one, if it did.
    pub fn renumber_rules(&mut self, old_positions: impl Iterator<Item = Option<usize>>) {
        let kept = |old: Option<usize>| old.map(|old| self.by_rule[old]).unwrap_or_default();
        self.by_rule = old_positions.map(kept).collect();
    }

    #[inline(always)]
    fn update(&mut self, source: Source, change: impl Fn(&mut Counters)) {
        change(&mut self.by_algorithm[source.kind as usize]);
        if let Some(position) = source.rule {
            change(&mut self.by_rule[position]);
        }
    }
}
