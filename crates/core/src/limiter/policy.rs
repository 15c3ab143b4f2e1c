//! One key under one rule: what bans, scales, overrides and shadow mode add to an algorithm.

use super::MAX_COUNT;
use super::record::Record;
use super::rule::{Kind, Rule};
use super::time::{Now, Span};
use super::usage::{Meter, Verdict};

/// The five fields of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    /// 1 or 0, or the units granted by `take_up_to`.
    pub allowed: u64,
    pub limit: u64,
    pub remaining: u64,
    pub wait_ms: i64,
    pub reset_ms: i64,
}

impl Answer {
    pub const NEVER: i64 = -1;

    const UNLIMITED: Self = Self {
        allowed: 1,
        limit: MAX_COUNT,
        remaining: MAX_COUNT,
        wait_ms: 0,
        reset_ms: 0,
    };
}

/// What a call came to for one limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub denied: bool,
    pub shadow_denied: bool,
    pub started_ban: bool,
}

/// What to do with a key that holds another algorithm's usage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnOtherAlgorithm {
    Refuse,
    StartAfresh,
}

#[derive(Debug)]
pub struct Limiter<'a> {
    pub record: Record<'a>,
    now: Now,
    kind: Kind,
    limit: u64,
    unscaled_limit: u64,
    ban_ms: Option<i64>,
    shadow: bool,
    /// The rule's numbers moved the key's deadline.
    rule_changed: bool,
    verdict: Verdict,
    started_ban: bool,
    must_write: bool,
}

impl<'a> Limiter<'a> {
    /// A limiter with an empty record and no limit. Fill the record in, then call `follow`.
    #[inline(always)]
    pub fn new(now: Now) -> Self {
        Self {
            record: Record::default(),
            now,
            kind: Kind::Unlimited,
            limit: MAX_COUNT,
            unscaled_limit: MAX_COUNT,
            ban_ms: None,
            shadow: false,
            rule_changed: false,
            verdict: Verdict::Allowed(0),
            started_ban: false,
            must_write: false,
        }
    }

    /// Puts the record under `rule`, which is the key's override if it has one. The error is the
    /// other algorithm that the key holds.
    #[inline(always)]
    pub fn follow(&mut self, rule: &Rule, on_other: OnOtherAlgorithm) -> Result<(), Kind> {
        let record = &mut self.record;
        self.kind = rule.kind();
        self.shadow = rule.shadow;
        if self.kind == Kind::Unlimited {
            // Even so, a timed pass must not outlast its time because the clock stepped back.
            self.must_write = record.clock_stepped && record.rule_override.is_some();
            return Ok(());
        }
        let held = record.usage.kind();
        let overridden = record.rule_override.is_some();
        if let Some(other) = held.filter(|&held| held != self.kind)
            && on_other == OnOtherAlgorithm::Refuse
            && !overridden
            && !record.counted_under_override
        {
            return Err(other);
        }
        record.counted_under_override = overridden;
        self.ban_ms = rule.ban_ms;
        self.unscaled_limit = rule.limit;
        match record.scale {
            Some(scale) => self.adopt(&scale.apply(rule), held),
            None => self.adopt(rule, held),
        }
        Ok(())
    }

    #[inline(always)]
    fn adopt(&mut self, rule: &Rule, held: Option<Kind>) {
        self.limit = rule.limit;
        // A block's window or rate is a formality, and must not cut short the usage behind it.
        if rule.limit > 0 || held != Some(self.kind) {
            self.rule_changed = self.record.usage.adopt(&rule.algorithm, self.now);
        }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn is_shadow(&self) -> bool {
        self.shadow
    }

    pub fn must_write(&self) -> bool {
        self.must_write
    }

    pub fn outcome(&self) -> Outcome {
        Outcome {
            denied: !self.fits() && !self.shadow,
            shadow_denied: !self.fits() && self.shadow,
            started_ban: self.started_ban,
        }
    }

    /// Decides without taking anything. Returns whether this limit lets the call through.
    #[inline(always)]
    pub fn decide(&mut self, cost: u64) -> bool {
        if self.kind == Kind::Unlimited {
            return true;
        }
        let judge = |limit| self.record.usage.judge(cost, limit, self.now);
        let mut verdict = judge(self.limit);
        if self.limit < self.unscaled_limit {
            verdict = sooner_by_lapse(
                verdict,
                judge(self.unscaled_limit),
                self.record.scale_ms(self.now),
            );
        }
        if self.record.ban.is_some() && matches!(verdict, Verdict::Allowed(_)) {
            verdict = Verdict::Denied(0);
        }
        self.verdict = verdict;
        self.fits() || self.shadow
    }

    /// Acts on the last decision. `admitted` is whether the call as a whole goes through.
    #[inline(always)]
    pub fn settle(&mut self, cost: u64, admitted: bool) {
        if (admitted && self.fits()) || self.kind == Kind::Unlimited {
            return self.record_usage(cost);
        }
        if let (Verdict::Denied(_), Some(ban_ms), None) =
            (self.verdict, self.ban_ms, self.record.ban)
        {
            self.record.ban = Some(Span::starting(self.now, ban_ms));
            self.started_ban = true;
        }
        self.must_write =
            self.started_ban || self.record.clock_stepped || (self.rule_changed && cost > 0);
    }

    /// Takes as many units as fit, up to `max`.
    pub fn take_up_to(&mut self, max: u64) -> Answer {
        let granted = match self.record.ban {
            _ if self.kind == Kind::Unlimited => max,
            Some(_) => 0,
            None => self.record.usage.room(self.limit).min(max),
        };
        // With nothing granted, the wait is the wait for one unit.
        let admitted = self.decide(granted.max(1));
        if max > 0 {
            self.settle(granted.max(1), admitted);
        }
        Answer {
            allowed: if self.shadow { max } else { granted },
            ..self.answer()
        }
    }

    /// Records usage, even past the limit.
    pub fn charge(&mut self, units: u64) -> Answer {
        self.record_usage(units);
        self.answer()
    }

    /// `None` for a leaky rule: the turns after the refunded ones are already promised.
    pub fn refund(&mut self, units: u64, ago_ms: i64) -> Option<Answer> {
        match self.kind {
            Kind::Leaky => return None,
            Kind::Unlimited => {}
            _ => self.must_write = self.record.usage.refund(units, self.now.ms - ago_ms),
        }
        Some(self.answer())
    }

    #[inline(always)]
    pub fn answer(&self) -> Answer {
        if self.kind == Kind::Unlimited {
            return Answer::UNLIMITED;
        }
        let Self { record, now, .. } = self;
        let override_ms = record.override_ms(*now);
        let wait_ms = match self.verdict {
            _ if self.shadow => 0,
            Verdict::Allowed(wait_ms) => wait_ms,
            Verdict::Denied(wait_ms) => {
                let wait_ms = wait_ms.max(record.ban_ms(*now));
                wait_ms.min(override_ms.unwrap_or(wait_ms))
            }
            Verdict::Never => override_ms.unwrap_or(Answer::NEVER),
        };
        Answer {
            allowed: u64::from(self.fits() || self.shadow),
            limit: self.limit,
            remaining: match record.ban {
                Some(_) => 0,
                None => self.limit.saturating_sub(record.usage.used()),
            },
            wait_ms,
            reset_ms: record.reset_ms(*now),
        }
    }

    fn fits(&self) -> bool {
        matches!(self.verdict, Verdict::Allowed(_))
    }

    #[inline(always)]
    fn record_usage(&mut self, units: u64) {
        if units > 0 && self.kind != Kind::Unlimited {
            self.record.usage.charge(units, self.now);
            self.must_write = true;
        }
    }
}

/// A denial by a scaled limit ends when the scale lapses, if the full limit has room by then.
fn sooner_by_lapse(scaled: Verdict, unscaled: Verdict, lapse_ms: i64) -> Verdict {
    let after_lapse_ms = match unscaled {
        Verdict::Allowed(_) => lapse_ms,
        Verdict::Denied(wait_ms) => wait_ms.max(lapse_ms),
        Verdict::Never => return scaled,
    };
    match scaled {
        Verdict::Allowed(_) => scaled,
        Verdict::Denied(wait_ms) => Verdict::Denied(wait_ms.min(after_lapse_ms)),
        Verdict::Never => Verdict::Denied(after_lapse_ms),
    }
}
