//! All the books of a key: finding a pace's own, opening new ones, and closing the unused.

use std::cmp::Reverse;

use super::book::Book;
use super::record::Record;
use super::shape::{Any, Shape};
use crate::algorithms::{AnyMeter, Kind, Meter, Viewed};
use crate::rule::Part;
use crate::units::{Millis, Now};

/// A set of places among a key's books.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Places(u8);

impl Places {
    #[inline(always)]
    pub fn add(&mut self, place: usize) {
        self.0 |= 1u8.wrapping_shl(place as u32);
    }

    #[inline(always)]
    pub fn has(self, place: usize) -> bool {
        self.0 & 1u8.wrapping_shl(place as u32) != 0
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }
}

impl<'a, S: Shape<'a>> Record<'a, S> {
    /// The books that hold anything.
    #[inline(always)]
    pub fn books_in_use(&self) -> impl Iterator<Item = &Book<S::Meter>> {
        self.books.iter().filter(|book| !book.meter.is_blank())
    }

    /// Of those of one algorithm that hold anything.
    pub fn books_used_last(&self, kind: Kind) -> Option<&Book<S::Meter>> {
        self.books_in_use()
            .filter(|book| book.meter.kind() == kind)
            .min_by_key(|book| book.age())
    }
}

impl<'a> Record<'a, Any> {
    /// Drops the books that nothing could tell from new ones. A closed book is not such while
    /// others may still hold usage from before its last call, which it would inherit again.
    #[inline(always)]
    pub(super) fn prune(&mut self, now: Now) {
        if self.books.iter().all(|book| book.meter.is_blank()) {
            self.books.clear();
        } else if self.books.iter().any(|book| book.is_closed(now)) {
            let memory = |book: &Book<AnyMeter>| book.meter.horizon().max(book.lifetime(now));
            let longest = self.books_in_use().map(memory).max().unwrap_or_default();
            self.books.retain(|book| {
                !book.is_closed(now)
                    || book
                        .tenure
                        .is_none_or(|tenure| now.ms < tenure.span.start + longest)
            });
        }
    }

    /// The place of the books that count at this part's pace, unless another part has `taken` it.
    #[inline]
    pub(super) fn find_books(&self, part: &Part, taken: Places) -> Option<usize> {
        let known = self
            .books
            .iter()
            .position(|book| book.meter.has_pace_of(&part.algorithm));
        let guessed = || {
            self.books
                .iter()
                .position(|book| book.meter.may_have_pace_of(&part.algorithm))
        };
        known.or_else(guessed).filter(|&place| !taken.has(place))
    }

    /// The algorithm that keeps a written-out rule from this key, if one does.
    pub(super) fn rival_of(&self, parts: &[Part]) -> Option<Kind> {
        if self
            .books
            .iter()
            .any(|book| parts.iter().any(|part| part.kind() == book.meter.kind()))
        {
            return None;
        }
        self.books_in_use()
            .find(|book| !book.is_by_override)
            .map(|book| book.meter.kind())
    }

    /// Books for a new pace, with the usage that its algorithm has in the books used last. Those of
    /// a rehearsal come second, and of two parts of one rule the fuller comes first. Only the first
    /// `older` books are asked, since the rest were opened by this call.
    pub(super) fn open_books(
        &self,
        part: &Part,
        older: usize,
        now: Now,
    ) -> Option<Book<AnyMeter<'a>>> {
        let donors = self.books[..older]
            .iter()
            .filter(|book| book.meter.can_pass_to(&part.algorithm));
        let donor = donors.min_by_key(|book| {
            let is_own = book.meter.may_have_kept(&part.algorithm);
            (
                !is_own,
                book.is_rehearsal,
                book.age(),
                Reverse(book.meter.used()),
            )
        });
        let meter = match donor {
            Some(donor) => donor.meter.heir(&part.algorithm, now),
            None => AnyMeter::new(&part.algorithm, now),
        };
        Some(Book {
            is_heir: donor.is_some(),
            is_rehearsal: part.shadow,
            ..Book::new(meter?)
        })
    }

    /// The place of the books that give way when there is no room: those that would run out soonest.
    /// What tickets hold gives way last, and to a shadow nothing that an enforced rule counts does.
    pub(super) fn least_needed(&self, is_shadow: bool, taken: Places, now: Now) -> Option<usize> {
        let worth = |book: &Book<AnyMeter>| match book {
            _ if book.is_closed(now) => Some((0, Millis::ZERO)),
            _ if book.is_rehearsal => Some((1, book.lifetime(now))),
            _ if is_shadow => None,
            _ => Some((
                2 + u8::from(book.meter.kind().needs_ticket()),
                book.lifetime(now),
            )),
        };
        let free = self
            .books
            .iter()
            .enumerate()
            .filter(|&(place, _)| !taken.has(place));
        free.filter_map(|(place, book)| Some((worth(book)?, place)))
            .min()
            .map(|(_, place)| place)
    }

    /// Makes the `taken` places the books used last. Returns whether others were.
    #[inline]
    pub(super) fn hand_over(&mut self, taken: Places, now: Now) -> bool {
        let changes_hands = self
            .books
            .iter()
            .enumerate()
            .any(|(place, book)| book.tenure.is_some() == taken.has(place));
        if changes_hands {
            for (place, book) in self.books.iter_mut().enumerate() {
                if taken.has(place) {
                    book.tenure = None
                } else {
                    book.stand_aside(self.last_call, now)
                }
            }
        }
        self.last_call = now.ms;
        changes_hands
    }
}
