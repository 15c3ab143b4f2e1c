//! All the books of a key: finding a pace's own, opening new ones, and closing the unused.

use std::cmp::Reverse;

use super::book::Book;
use crate::algorithms::{AnyMeter, Kind, Meter};
use crate::rule::Part;
use crate::units::{Millis, Moment, Now};

/// The places for books in a record that can hold anything: two rules of four parts each.
pub const ALL: usize = 8;

/// The places in a record that holds one rule's books and ban, and nothing else, as most keys do.
/// The same code is compiled for both, and for this one without its loops and rare cases.
pub const PLAIN: usize = 1;

#[derive(Debug)]
pub struct Books<'a, const B: usize> {
    pub places: [Option<Book<'a>>; B],
    /// When the books without a tenure were last written to.
    pub last_call: Moment,
}

impl<'a, const B: usize> Books<'a, B> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            places: [const { None }; B],
            last_call: Moment(0),
        }
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &Book<'a>> {
        self.places.iter().flatten()
    }

    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Book<'a>> {
        self.places.iter_mut().flatten()
    }

    /// Those that hold anything.
    #[inline(always)]
    pub fn in_use(&self) -> impl Iterator<Item = &Book<'a>> {
        self.iter().filter(|book| !book.meter.is_blank())
    }

    /// Drops the books that nothing could tell from new ones. A closed book is not such while
    /// others may still hold usage from before its last call, which it would inherit again.
    #[inline(always)]
    pub fn prune(&mut self, now: Now) {
        if self.in_use().next().is_none() {
            self.places.iter_mut().for_each(|place| *place = None);
        } else if B > PLAIN && self.iter().any(|book| book.is_closed(now)) {
            let memory = |book: &Book| book.meter.horizon().max(book.lifetime(now));
            let longest = self.in_use().map(memory).max().unwrap_or_default();
            let is_forgotten = |book: &mut Book| {
                book.is_closed(now)
                    && book
                        .tenure
                        .is_some_and(|tenure| tenure.span.start + longest <= now.ms)
            };
            for place in &mut self.places {
                place.take_if(is_forgotten);
            }
        }
    }

    #[inline(always)]
    pub fn lifetime(&self, now: Now) -> Millis {
        self.iter().fold(Millis::ZERO, |longest, book| {
            longest.max(book.lifetime(now))
        })
    }

    /// The place of the books that count at this part's pace. `taken` has a bit for each place
    /// that another part of the rule has.
    #[inline(always)]
    pub fn find(&self, part: &Part, taken: u32) -> Option<usize> {
        let holds = |place: usize, test: fn(&AnyMeter<'a>, &_) -> bool| {
            taken & 1 << place == 0
                && self.places[place]
                    .as_ref()
                    .is_some_and(|book| test(&book.meter, &part.algorithm))
        };
        (0..B)
            .find(|&place| holds(place, AnyMeter::keeps))
            .or_else(|| (0..B).find(|&place| holds(place, AnyMeter::may_keep)))
    }

    /// The algorithm that keeps a written-out rule from this key, if one does.
    pub fn rival_of(&self, parts: &[Part]) -> Option<Kind> {
        let is_known = self
            .iter()
            .any(|book| parts.iter().any(|part| part.kind() == book.meter.kind()));
        let rival = self.in_use().find(|book| !book.is_by_override);
        rival.filter(|_| !is_known).map(|book| book.meter.kind())
    }

    /// Of those that hold anything.
    #[inline]
    pub fn used_last(&self, kind: Option<Kind>) -> Option<&Book<'a>> {
        self.in_use()
            .filter(|book| kind.is_none_or(|kind| book.meter.kind() == kind))
            .min_by_key(|book| book.age())
    }

    /// Books for a new pace, with the usage that its algorithm has in the books used last. Those of
    /// a rehearsal come second, and of two parts of one rule the fuller comes first.
    pub fn open_for(&self, part: &Part, now: Now) -> Option<Book<'a>> {
        let heirs = self.in_use().filter_map(|book| {
            let is_own = book.meter.may_have_kept(&part.algorithm);
            let precedence = (
                !is_own,
                book.is_rehearsal,
                book.age(),
                Reverse(book.meter.used()),
            );
            Some((precedence, book.meter.heir(&part.algorithm, now)?))
        });
        let heir = heirs
            .min_by_key(|&(precedence, _)| precedence)
            .map(|(_, meter)| meter);
        let is_heir = heir.is_some();
        let meter = heir.or_else(|| AnyMeter::new(&part.algorithm, now))?;
        Some(Book {
            is_heir,
            is_rehearsal: part.shadow,
            ..Book::new(meter)
        })
    }

    /// A free place, or else that of the books that would run out soonest. What tickets hold gives
    /// way last, and to a shadow nothing that an enforced rule counts does.
    pub fn place_for(&self, is_shadow: bool, taken: u32, now: Now) -> Option<usize> {
        let worth = |place: usize| match &self.places[place] {
            None => Some((0, Millis::ZERO)),
            Some(book) if book.is_closed(now) => Some((1, Millis::ZERO)),
            Some(book) if book.is_rehearsal => Some((2, book.lifetime(now))),
            Some(_) if is_shadow => None,
            Some(book) => Some((
                3 + u8::from(book.meter.kind().needs_ticket()),
                book.lifetime(now),
            )),
        };
        let free = (0..B).filter(|place| taken & 1 << place == 0);
        free.filter_map(|place| Some((worth(place)?, place)))
            .min()
            .map(|(_, place)| place)
    }

    /// Makes the `taken` places the books used last. Returns whether others were.
    #[inline]
    pub fn hand_over(&mut self, taken: u32, now: Now) -> bool {
        let is_taken = |place: usize| taken & 1 << place != 0;
        let changes_hands = self.places.iter().enumerate().any(|(place, book)| {
            book.as_ref()
                .is_some_and(|book| book.tenure.is_some() == is_taken(place))
        });
        if changes_hands {
            for (place, book) in self.places.iter_mut().enumerate() {
                match book {
                    Some(book) if is_taken(place) => book.tenure = None,
                    Some(book) => book.stand_aside(self.last_call, now),
                    None => {}
                }
            }
        }
        self.last_call = now.ms;
        changes_hands
    }
}
