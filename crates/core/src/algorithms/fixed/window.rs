//! A fixed window's books.

use super::period::{Pace, Period};
use crate::algorithms::meter::{Meter, Verdict};
use crate::units::{MAX_USAGE, Millis, Moment, Now, Span};

#[derive(Clone, Copy, Debug)]
pub struct Window<'a> {
    pub count: u64,
    /// From the first admitted call to the window's end.
    pub span: Span,
    pub pace: Pace<'a>,
    pub opening: Opening,
}

/// How the window came by its span. Format 1 stores no pace, and a span fits several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    /// By its pace.
    Own,
    /// From another pace's window.
    Inherited,
    /// It was read from format 1, and its pace is a guess.
    Unclaimed,
    /// It was read from format 1, and then a call with a pace that fits it came.
    Claimed,
}

impl<'a> Window<'a> {
    #[inline]
    pub fn new(period: &Period, now: Now) -> Self {
        Self {
            count: 0,
            span: Span {
                start: now.ms,
                end: period.end(now.ms),
            },
            pace: period.pace,
            opening: Opening::Own,
        }
    }

    #[inline]
    pub fn unclaimed(count: u64, span: Span) -> Self {
        Self {
            count,
            span,
            pace: Pace::FromFirstCall(span.length().clamp(Millis(1), Millis::MAX_TYPED)),
            opening: Opening::Unclaimed,
        }
    }

    #[inline]
    pub fn keeps(&self, period: &Period) -> bool {
        self.opening != Opening::Unclaimed && self.pace == period.pace
    }

    #[inline]
    pub fn may_keep(&self, period: &Period) -> bool {
        self.opening == Opening::Unclaimed && period.fits(self.span)
    }

    pub fn may_have_kept(&self, period: &Period) -> bool {
        self.opening == Opening::Claimed && period.fits(self.span)
    }

    /// The same count and start. It ends as planned or by the new length, whichever is later, but
    /// at most one new window from now.
    pub fn heir(&self, period: &Period, now: Now) -> Self {
        let mut heir = Self::new(period, now);
        heir.count = self.count;
        heir.span.start = self.span.start.min(now.ms);
        if let Pace::FromFirstCall(length) = period.pace {
            heir.span.end = self
                .span
                .end
                .max(heir.span.start + length)
                .min(heir.span.end);
        }
        if !period.fits(heir.span) {
            heir.opening = Opening::Inherited;
        }
        heir
    }

    /// Readies it for a call of its own pace. Returns whether a step of the clock moved its end.
    #[inline(always)]
    pub fn adopt(&mut self, period: &Period, now: Now) -> bool {
        if self.count == 0 {
            *self = Self::new(period, now);
            return false;
        }
        if self.opening == Opening::Unclaimed {
            (self.pace, self.opening) = (period.pace, Opening::Claimed);
        }
        if self.span.start <= now.ms && self.opening != Opening::Inherited {
            return false;
        }
        let planned = self.span;
        self.span = after_step_back(planned, period, now);
        self.span != planned
    }
}

/// What is left of a window never exceeds its length, and an aligned one still ends on a boundary:
/// the second from now, so that a step back over one gains no window.
#[cold]
fn after_step_back(span: Span, period: &Period, now: Now) -> Span {
    let start = match period.pace {
        Pace::FromFirstCall(_) => now.ms,
        Pace::Aligned(..) => period.end(now.ms),
    };
    let end = period.end(start);
    if span.end <= end {
        span
    } else {
        Span {
            start: span.start.min(start),
            end,
        }
    }
}

impl Meter for Window<'_> {
    /// A step back is left to `adopt`: only the rule knows how long a window may be.
    #[inline]
    fn advance(&mut self, now: Now) -> bool {
        if self.span.is_over(now) {
            self.count = 0;
        }
        false
    }

    #[inline]
    fn used(&self) -> u64 {
        self.count
    }

    #[inline]
    fn reset(&self, now: Now) -> Millis {
        if self.count == 0 {
            Millis::ZERO
        } else {
            self.span.left(now)
        }
    }

    fn horizon(&self) -> Millis {
        self.pace.nominal()
    }

    #[inline]
    fn judge(&self, cost: u64, limit: u64, now: Now) -> Verdict {
        if cost <= self.room(limit) {
            Verdict::FITS
        } else if cost > limit {
            Verdict::NEVER
        } else {
            Verdict::waiting(self.span.left(now))
        }
    }

    #[inline]
    fn charge(&mut self, units: u64, _now: Now) {
        self.count = (self.count + units).min(MAX_USAGE);
    }

    fn charge_guest(&mut self, units: u64, now: Now) {
        if self.count == 0 {
            self.span = Span {
                start: now.ms,
                end: self.pace.end(now.ms),
            };
            if self.opening != Opening::Unclaimed {
                self.opening = Opening::Own;
            }
        }
        self.charge(units, now);
    }

    fn refund(&mut self, units: u64, taken: Moment, now: Now) -> u64 {
        let counts = taken >= self.span.start.min(now.ms);
        let returned = if counts { units.min(self.count) } else { 0 };
        self.count -= returned;
        returned
    }

    fn clear(&mut self) {
        self.count = 0;
    }

    fn mark(&self) -> u64 {
        (self.span.start.0 as u64).rotate_left(32) ^ self.span.end.0 as u64
    }

    fn pace(&self) -> Option<String> {
        (self.opening != Opening::Unclaimed).then(|| self.pace.to_string())
    }
}
