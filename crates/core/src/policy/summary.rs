//! A record as an operator sees it.

use super::book::Book;
use super::record::{Lifetime, Record};
use super::scale::Scale;
use super::shape::Any;
use crate::algorithms::{AnyMeter, BreakerState, Kind, Meter, Viewed};
use crate::units::{Millis, Now};

/// What an operator searches keys for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub banned: bool,
    pub overridden: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// Those that hold anything, the ones used last first.
    pub books: Vec<BookSummary>,
    pub ban: Millis,
    pub strikes: u8,
    /// The words of the override in force, and its time left unless it is permanent.
    pub rule_override: Option<(Vec<u8>, Option<Millis>)>,
    /// The words of the permanent override, in force or covered.
    pub permanent_override: Option<Vec<u8>>,
    pub scale_percent: u64,
    pub scale_left: Millis,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BookSummary {
    pub kind: Kind,
    pub pace: Option<String>,
    /// For a breaker, the failures in its window.
    pub usage: u64,
    pub reset: Millis,
    pub state: Option<BreakerState>,
}

impl Record<'_, Any> {
    /// `None` if it has nothing to remember.
    pub fn standing(&self, now: Now) -> Option<Standing> {
        (self.lifetime(now) != Lifetime::Over).then_some(Standing {
            banned: self.penalty.ban.is_some(),
            overridden: self.override_words().is_some(),
        })
    }

    pub fn summary(&self, now: Now) -> Option<Summary> {
        self.standing(now)?;
        let mut books: Vec<_> = self.books_in_use().collect();
        books.sort_by_key(|book| book.age());
        Some(Summary {
            books: books.into_iter().map(|book| summarise(book, now)).collect(),
            ban: self.penalty.ban_left(now),
            strikes: self.penalty.strike_count(),
            rule_override: self
                .override_words()
                .map(|words| (words.into(), self.override_left(now))),
            permanent_override: self.permanent_override.map(Vec::from),
            scale_percent: self.scale.map_or(100, Scale::percent),
            scale_left: self.scale_left(now),
        })
    }
}

fn summarise(book: &Book<AnyMeter>, now: Now) -> BookSummary {
    let (usage, state) = match &book.meter {
        AnyMeter::Breaker(breaker) => (breaker.failures(), Some(breaker.state())),
        meter => (meter.used(), None),
    };
    BookSummary {
        kind: book.meter.kind(),
        pace: book.meter.pace(),
        usage,
        reset: book.meter.reset(now).min(book.lifetime(now)),
        state,
    }
}
