//! Everything that one key holds, and what an operator can do to it.

use arrayvec::ArrayVec;

use super::book::Book;
use super::penalty::Penalty;
use super::scale::{Report, Scale};
use super::shape::{Any, One, Plain, Shape};
use crate::algorithms::{AnyMeter, Meter, Viewed};
use crate::units::{Millis, Moment, Now, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedOverride<'a> {
    pub words: &'a [u8],
    pub span: Span,
}

pub struct Record<'a, S: Shape<'a>> {
    pub books: S::Few<Book<S::Meter>>,
    /// When the books without a tenure were last written to.
    pub last_call: Moment,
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

impl<'a, M: Viewed<'a>> Record<'a, Plain<M>> {
    #[inline(always)]
    pub fn plain(meter: M, ban: Option<Span>) -> Self {
        Self::with(One(Book::new(meter)), ban)
    }
}

impl<'a, S: Shape<'a>> Record<'a, S> {
    #[inline(always)]
    fn with(books: S::Few<Book<S::Meter>>, ban: Option<Span>) -> Self {
        Self {
            books,
            last_call: Moment(0),
            penalty: Penalty {
                ban,
                ..Penalty::default()
            },
            shadow_penalty: Penalty::default(),
            permanent_override: None,
            timed_override: None,
            scale: None,
            is_changed: false,
        }
    }

    /// Lets time pass for the books and the ban. Times that follow a clock that stepped back are a
    /// change: unless that is stored, waits would not run out until the clock caught up.
    #[inline(always)]
    pub fn advance_books(&mut self, now: Now) {
        self.is_changed |= self.penalty.advance(now);
        for book in self.books.iter_mut() {
            self.is_changed |= book.advance(now);
        }
    }

    #[inline(always)]
    pub fn penalty_mut(&mut self, is_shadow: bool) -> &mut Penalty {
        if !S::IS_PLAIN && is_shadow {
            &mut self.shadow_penalty
        } else {
            &mut self.penalty
        }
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
        let mut longest = self.penalty.lifetime(now);
        for book in self.books.iter() {
            longest = longest.max(book.lifetime(now));
        }
        if !S::IS_PLAIN {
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
}

impl<'a> Record<'a, Any> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self::with(ArrayVec::new(), None)
    }

    /// Lets time pass, dropping whatever has run out.
    #[inline]
    pub fn advance(&mut self, now: Now) {
        self.advance_books(now);
        self.is_changed |= self.shadow_penalty.advance(now);
        if let Some(timed) = &mut self.timed_override {
            self.is_changed |= timed.span.follow_clock(now);
            if timed.span.is_over(now) {
                self.end_timed_override();
            }
        }
        if let Some(scale) = &mut self.scale {
            self.is_changed |= scale.follow_clock(now);
            self.scale.take_if(|scale| scale.span.is_over(now));
        }
        // With a permanent override no TTL will free a log that has expired.
        self.is_changed |= self.permanent_override.is_some()
            && self.books.iter().any(|book| {
                matches!(&book.meter, AnyMeter::Sliding(log) if log.is_blank() && log.slots.capacity() > 0)
            });
        self.prune(now);
    }

    /// Forgets usage, bans and strikes. Returns whether there were any.
    pub fn reset(&mut self) -> bool {
        let had_usage = self.books_in_use().next().is_some();
        self.books.clear();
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
