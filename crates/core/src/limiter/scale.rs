//! Adaptive limits: the share of a key's limit and rate that is in force.

use super::rule::{Algorithm, Rule};
use super::time::{Now, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scale {
    pub basis_points: u64,
    /// When a latency report last changed the scale.
    pub moved_ms: i64,
    /// From the last report until the scale lapses.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Report {
    Load { basis_points: u64 },
    Latency { over_target: bool },
}

impl Scale {
    pub const FULL: u64 = 10_000;
    pub const LOWEST: u64 = 500;
    const RECOVERY: u64 = 500;
    const PAUSE_MS: i64 = 1000;

    /// Latency cuts by a factor and recovers by a step, so the limit backs off fast and then
    /// probes gently.
    pub fn after(before: Option<Self>, report: Report, span: Span) -> Self {
        let now_ms = span.start_ms;
        let (old, moved_ms) = before.map_or((Self::FULL, 0), |s| (s.basis_points, s.moved_ms));
        let new = match report {
            Report::Load { basis_points } => Self::FULL - basis_points,
            Report::Latency { .. } if now_ms < moved_ms + Self::PAUSE_MS => old,
            Report::Latency { over_target: true } => old * 7 / 10,
            Report::Latency { over_target: false } => old + Self::RECOVERY,
        }
        .clamp(Self::LOWEST, Self::FULL);
        let moved = new != old && matches!(report, Report::Latency { .. });
        Self {
            basis_points: new,
            moved_ms: if moved { now_ms } else { moved_ms },
            span,
        }
    }

    /// Rounded to the nearest.
    pub fn percent(self) -> u64 {
        (self.basis_points + 50) / 100
    }

    pub fn follow_clock(&mut self, now: Now) -> bool {
        self.moved_ms = self.moved_ms.min(now.ms);
        self.span.follow_clock(now)
    }

    pub fn apply(self, rule: &Rule) -> Rule {
        let mut scaled = rule.clone();
        match &mut scaled.algorithm {
            Algorithm::Unlimited => return scaled,
            Algorithm::Bucket(flow) => flow.rate = flow.rate.times(self.basis_points, Self::FULL),
            Algorithm::Fixed(_) | Algorithm::Sliding { .. } => {}
        }
        scaled.limit = (rule.limit * self.basis_points / Self::FULL).max(rule.limit.min(1));
        scaled
    }
}

/// A scale on every key under a named rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleScale {
    /// From 1 to 100.
    pub percent: u64,
    pub span: Span,
}
