//! The fixed window: a count that is forgotten all at once.

use super::MAX_USAGE;
use super::calendar::Period;
use super::time::{Now, Span};
use super::usage::{Meter, Verdict};

#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub count: u64,
    /// From the first admitted call to the window's end.
    pub span: Span,
}

impl Window {
    pub fn new(period: &Period, now: Now) -> Self {
        Self {
            count: 0,
            span: Span {
                start_ms: now.ms,
                end_ms: period.end_ms(now.ms),
            },
        }
    }

    /// This is also what frees a key after the clock steps back. Returns whether the end moved.
    pub fn adopt(&mut self, period: &Period, now: Now) -> bool {
        let planned_end_ms = self.span.end_ms;
        self.span.end_ms = period.cut_short(planned_end_ms, now.ms);
        self.span.end_ms != planned_end_ms
    }
}

impl Meter for Window {
    fn advance(&mut self, now: Now) -> bool {
        if self.span.end_ms <= now.ms {
            self.count = 0;
        }
        // The end is left to `adopt`: only the rule knows how long a window may be.
        self.span.start_ms = self.span.start_ms.min(now.ms);
        false
    }

    fn is_idle(&self) -> bool {
        self.count == 0
    }

    fn used(&self) -> u64 {
        self.count
    }

    fn judge(&self, cost: u64, limit: u64, now: Now) -> Verdict {
        if cost <= self.room(limit) {
            Verdict::Allowed(0)
        } else {
            Verdict::Denied(self.reset_ms(now))
        }
    }

    fn charge(&mut self, units: u64, _now: Now) {
        self.count = (self.count + units).min(MAX_USAGE);
    }

    fn refund(&mut self, units: u64, taken_ms: i64) -> bool {
        let returned = if taken_ms < self.span.start_ms {
            0
        } else {
            units.min(self.count)
        };
        self.count -= returned;
        returned > 0
    }

    fn reset_ms(&self, now: Now) -> i64 {
        self.span.left_ms(now)
    }
}
