//! Adaptive limits: the share of a limit and its rate that is in force.

use crate::algorithms::Slowdown;
use crate::grammar::value::BASIS_POINTS;
use crate::units::{Millis, Moment, Now, Span};

/// A scale on one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scale {
    pub basis_points: u64,
    /// When a latency report last changed the scale.
    pub moved: Moment,
    /// From the last report until the scale lapses.
    pub span: Span,
}

/// A scale on every key under a named rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleScale {
    /// From 1 to 100.
    pub percent: u64,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Report {
    Load { basis_points: u64 },
    Latency { over_target: bool },
}

impl Scale {
    pub const FULL: u64 = BASIS_POINTS;
    pub const LOWEST: u64 = 500;
    const RECOVERY: u64 = 500;
    const PAUSE: Millis = Millis::SECOND;

    /// Latency cuts by a factor and recovers by a step, so the limit backs off fast and then
    /// probes gently.
    pub fn after(before: Option<Self>, report: Report, span: Span) -> Self {
        let now = span.start;
        let (old, moved) = before.map_or((Self::FULL, Moment(0)), |s| (s.basis_points, s.moved));
        let new = match report {
            Report::Load { basis_points } => Self::FULL - basis_points,
            Report::Latency { .. } if now < moved + Self::PAUSE => old,
            Report::Latency { over_target: true } => old * 7 / 10,
            Report::Latency { over_target: false } => old + Self::RECOVERY,
        }
        .clamp(Self::LOWEST, Self::FULL);
        let has_moved = new != old && matches!(report, Report::Latency { .. });
        Self {
            basis_points: new,
            moved: if has_moved { now } else { moved },
            span,
        }
    }

    /// Rounded to the nearest.
    pub fn percent(self) -> u64 {
        (self.basis_points + 50) / 100
    }

    pub fn follow_clock(&mut self, now: Now) -> bool {
        self.moved = self.moved.min(now.ms);
        self.span.follow_clock(now)
    }

    pub fn slowdown(self) -> Option<Slowdown> {
        slowdown(
            self.basis_points * (Slowdown::WHOLE / Self::FULL),
            self.span,
        )
    }
}

impl RuleScale {
    /// `None` once it has lapsed.
    #[inline]
    pub(crate) fn slowdown(&self, now: Now) -> Option<Slowdown> {
        let millionths = self.percent.clamp(1, 100) * (Slowdown::WHOLE / 100);
        slowdown(millionths, self.span).filter(|_| !self.span.is_over(now))
    }
}

fn slowdown(millionths: u64, span: Span) -> Option<Slowdown> {
    (millionths < Slowdown::WHOLE).then_some(Slowdown {
        millionths,
        until: span.end,
    })
}
