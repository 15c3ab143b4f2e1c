//! Everything that one key holds, and what an operator can do to it.

use super::books::{Books, PLAIN};
use super::penalty::Penalty;
use super::scale::{Report, Scale};
use crate::algorithms::{AnyMeter, Meter};
use crate::units::{Millis, Now, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedOverride<'a> {
    pub words: &'a [u8],
    pub span: Span,
}

#[derive(Debug)]
pub struct Record<'a, const B: usize> {
    pub books: Books<'a, B>,
    pub penalty: Penalty,
    /// What shadow rules would have imposed. Only they see it.
    pub shadow_penalty: Penalty,
    pub permanent_override: Option<&'a [u8]>,
    /// It covers the permanent one.
    pub timed_override: Option<TimedOverride<'a>>,
    pub scale: Option<Scale>,
    /// It must be written back.
    pub is_changed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Over,
    For(Millis),
    Forever,
}

impl<'a, const B: usize> Record<'a, B> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            books: Books::new(),
            penalty: Penalty::default(),
            shadow_penalty: Penalty::default(),
            permanent_override: None,
            timed_override: None,
            scale: None,
            is_changed: false,
        }
    }

    /// Lets time pass, dropping whatever has run out. Times that follow a clock that stepped back
    /// are a change: unless that is stored, waits would not run out until the clock caught up.
    #[inline(always)]
    pub fn advance(&mut self, now: Now) {
        let mut changed = self.penalty.advance(now);
        for book in self.books.iter_mut() {
            changed |= book.advance(now);
        }
        if B > PLAIN {
            changed |= self.shadow_penalty.advance(now);
            if let Some(timed) = &mut self.timed_override {
                changed |= timed.span.follow_clock(now);
                if timed.span.is_over(now) {
                    self.end_timed_override();
                }
            }
            if let Some(scale) = &mut self.scale {
                changed |= scale.follow_clock(now);
                self.scale.take_if(|scale| scale.span.is_over(now));
            }
            // With a permanent override no TTL will free a log that has expired.
            changed |= self.permanent_override.is_some()
                && self.books.iter().any(|book| {
                    matches!(&book.meter, AnyMeter::Sliding(log) if log.is_blank() && log.slots.capacity() > 0)
                });
        }
        self.books.prune(now);
        self.is_changed |= changed;
    }

    /// The words of the override that is in force.
    #[inline]
    pub fn override_words(&self) -> Option<&'a [u8]> {
        self.timed_override
            .map(|timed| timed.words)
            .or(self.permanent_override)
    }

    /// What is left of a timed override.
    #[inline]
    pub fn override_left(&self, now: Now) -> Option<Millis> {
        self.timed_override.map(|timed| timed.span.left(now))
    }

    pub fn scale_left(&self, now: Now) -> Millis {
        self.scale
            .map_or(Millis::ZERO, |scale| scale.span.left(now))
    }

    /// How long the key has anything to remember.
    #[inline(always)]
    pub fn lifetime(&self, now: Now) -> Lifetime {
        let mut longest = self.books.lifetime(now).max(self.penalty.lifetime(now));
        if B > PLAIN {
            if self.permanent_override.is_some() {
                return Lifetime::Forever;
            }
            let settings = self
                .scale_left(now)
                .max(self.override_left(now).unwrap_or_default());
            longest = longest.max(settings).max(self.shadow_penalty.lifetime(now));
        }
        if longest == Millis::ZERO {
            Lifetime::Over
        } else {
            Lifetime::For(longest)
        }
    }

    /// Forgets usage, bans and strikes. Returns whether there were any.
    pub fn reset(&mut self) -> bool {
        let had_usage = std::mem::replace(&mut self.books, Books::new())
            .in_use()
            .next()
            .is_some();
        self.is_changed |= had_usage;
        self.unban() || had_usage
    }

    pub fn ban(&mut self, length: Millis, now: Now) {
        self.penalty.lift_ban();
        self.penalty.ban = Some(Span::starting(now, length));
        self.is_changed = true;
    }

    /// Forgets bans and strikes. Returns whether there were any.
    pub fn unban(&mut self) -> bool {
        let penalties = [&mut self.penalty, &mut self.shadow_penalty].map(std::mem::take);
        let had_any = penalties != [Penalty::default(); 2];
        self.is_changed |= had_any;
        had_any
    }

    /// Without a length it is for good, and takes effect at once even under a timed one.
    pub fn set_override(&mut self, words: &'a [u8], length: Option<Millis>, now: Now) {
        self.end_timed_override();
        match length {
            Some(length) => {
                self.timed_override = Some(TimedOverride {
                    words,
                    span: Span::starting(now, length),
                })
            }
            None => self.permanent_override = Some(words),
        }
        self.is_changed = true;
    }

    pub fn clear_overrides(&mut self) {
        self.is_changed |= self.override_words().is_some();
        self.end_timed_override();
        self.permanent_override = None;
    }

    /// Returns the new scale in percent.
    pub fn adapt(&mut self, report: Report, length: Millis, now: Now) -> u64 {
        let scale = Scale::after(self.scale, report, Span::starting(now, length));
        for book in self.books.iter_mut() {
            if let AnyMeter::Bucket(bucket) = &mut book.meter {
                bucket.slow_down(scale.slowdown());
            }
        }
        self.is_changed = true;
        self.scale.insert(scale).percent()
    }

    fn end_timed_override(&mut self) {
        self.timed_override = None;
        for penalty in [&mut self.penalty, &mut self.shadow_penalty] {
            if penalty.is_by_override {
                penalty.lift_ban();
            }
        }
    }
}
