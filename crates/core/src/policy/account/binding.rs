//! Putting a record under a rule: which rule is in force, and which books each part has.

use arrayvec::ArrayVec;

use super::Account;
use crate::algorithms::{Algorithm, AnyMeter, Kind, Slowdown};
use crate::policy::book::Book;
use crate::policy::books::{ALL, Books, PLAIN};
use crate::policy::limit::{Fault, Limit, Origin};
use crate::policy::record::Record;
use crate::policy::scale::Scale;
use crate::policy::seat::Seat;
use crate::rule::{Part, Rule, RuleReader};
use crate::units::Now;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To admit or deny a call that has no ticket.
    Take,
    /// To begin a ticket, or only to look.
    Begin,
    /// To charge or refund.
    Correct,
    /// To end a ticket, which no edit of the rule may prevent.
    End,
}

/// What the accounts of one command share.
pub struct Binding<'w> {
    pub purpose: Purpose,
    pub overrides: &'w mut RuleReader,
    /// A number that no other command has had, for a new generation of leases or of a breaker.
    pub unique: u64,
    pub now: Now,
}

impl<'a> Account<'a, PLAIN> {
    /// `None` if the call needs more than a plain record holds, or may be at fault.
    #[inline(always)]
    pub fn open_plain(mut record: Record<'a, PLAIN>, limit: &Limit<'a>, now: Now) -> Option<Self> {
        let [part] = limit.parts else { return None };
        if !part.is_plain
            || part.limit == 0
            || limit.scale.is_some_and(|scale| !scale.span.is_over(now))
        {
            return None;
        }
        if record.books.places[0].is_none() {
            record.books.places[0] = Some(Book::new(AnyMeter::new(&part.algorithm, now)?));
        } else {
            record.books.find(part, 0)?;
        }
        let mut account = Self::unseated(record, limit, now);
        account.seat(0, part, Some(0), 0);
        Some(account)
    }
}

impl<'a> Account<'a, ALL> {
    #[inline(always)]
    pub fn open(
        record: Record<'a, ALL>,
        limit: &Limit<'a>,
        binding: &mut Binding,
    ) -> Result<Self, Fault> {
        let mut account = Self::unseated(record, limit, binding.now);
        account.bind(limit, binding)?;
        Ok(account)
    }

    #[inline(never)]
    fn bind(&mut self, limit: &Limit, binding: &mut Binding) -> Result<(), Fault> {
        let (purpose, now) = (binding.purpose, self.now);
        let corrects = matches!(purpose, Purpose::Correct | Purpose::End);
        if let Some(words) = self.record.override_words() {
            let rule = binding.overrides.read(words).map_err(Fault::Override)?;
            // A block has no books, so a correction goes to the caller's rule.
            let is_block = rule
                .parts()
                .iter()
                .any(|part| part.limit == 0 && !part.shadow);
            self.overriding = (!(corrects && is_block)).then_some(rule);
        }
        let overriding = self.overriding.clone();
        let parts = overriding.as_ref().map_or(self.callers_parts, Rule::parts);
        if matches!(purpose, Purpose::Take | Purpose::Correct) {
            let mut kinds = limit.parts.iter().chain(parts).map(Part::kind);
            kinds
                .find(|kind| kind.needs_ticket())
                .map_or(Ok(()), |kind| Err(Fault::NeedsTicket(kind)))?;
        }
        let Some(wanted) = parts
            .first()
            .map(Part::kind)
            .filter(|&kind| kind != Kind::Unlimited)
        else {
            return Ok(());
        };
        if limit.origin != Origin::Named
            && purpose != Purpose::End
            && self.record.override_words().is_none()
            && let Some(held) = self.record.books.rival_of(parts)
        {
            return Err(Fault::OtherAlgorithm { held, wanted });
        }

        let rule_scale = limit.scale.filter(|_| overriding.is_none());
        self.slowdowns = [
            self.record.scale.and_then(Scale::slowdown),
            rule_scale.and_then(|scale| scale.slowdown(now)),
        ];
        let has_books = |part: &Part| part.limit > 0 || corrects;
        let (places, taken, opened) = assign_places(&mut self.record.books, parts, has_books, now);
        for (index, (part, place)) in parts.iter().zip(places).enumerate() {
            self.seat(index, part, place, binding.unique);
        }
        if taken != 0 {
            self.is_rearranged |= self.record.books.hand_over(taken, now) || opened;
        }
        Ok(())
    }
}

impl<'a, const B: usize> Account<'a, B> {
    #[inline(always)]
    fn unseated(record: Record<'a, B>, limit: &Limit<'a>, now: Now) -> Self {
        Self {
            record,
            units: limit.units,
            callers_parts: limit.parts,
            overriding: None,
            seats: [None; B],
            slowdowns: [None; 2],
            is_rearranged: false,
            charged: 0,
            now,
        }
    }

    /// Seats a part at its books, which take on its numbers. A shadow sets none in books that an
    /// enforced rule uses.
    #[inline(always)]
    fn seat(&mut self, index: usize, part: &Part, place: Option<usize>, unique: u64) {
        let (now, slowdowns) = (self.now, self.slowdowns);
        let is_scaled = B > PLAIN && slowdowns.iter().any(Option::is_some);
        let share = is_scaled.then(|| Slowdown::share_at(&slowdowns, now.ms));
        self.seats[index] = Some(Seat::new(part, place, share));

        let is_alone = B == PLAIN || self.record.books.iter().nth(1).is_none();
        let Some(book) = place.and_then(|place| self.record.books.places[place].as_mut()) else {
            return;
        };
        book.is_rehearsal &= part.shadow;
        book.is_by_override = self.overriding.is_some();
        let is_owner = !part.shadow || book.is_rehearsal || is_alone;
        match (&mut book.meter, &part.algorithm) {
            (AnyMeter::Fixed(window), Algorithm::Fixed(period)) => {
                self.record.is_changed |= window.adopt(period, now)
            }
            (AnyMeter::Sliding(log), Algorithm::Sliding(slide)) if is_owner => {
                log.slot = slide.slot
            }
            (AnyMeter::Bucket(bucket), Algorithm::Bucket(flow)) => {
                bucket.expect(flow);
                self.is_rearranged |= is_owner && bucket.adopt(flow, part.limit, slowdowns, now);
            }
            (AnyMeter::Concurrent(leases), _) => leases.adopt(unique),
            (AnyMeter::Breaker(breaker), Algorithm::Breaker(trip)) => {
                self.record.is_changed |= breaker.adopt(*trip, unique)
            }
            _ => {}
        }
    }
}

type Places = ArrayVec<Option<usize>, { Rule::MAX_PARTS }>;

/// Each part's place, a bit for each of those, and whether new books were opened beside others.
fn assign_places(
    books: &mut Books<ALL>,
    parts: &[Part],
    has_books: impl Fn(&Part) -> bool,
    now: Now,
) -> (Places, u32, bool) {
    let (mut places, mut taken) = (Places::new(), 0);
    for part in parts {
        let place = books.find(part, taken).filter(|_| has_books(part));
        taken |= place.map_or(0, |place| 1 << place);
        places.push(place);
    }
    if taken.count_ones() as usize == parts.len() {
        return (places, taken, false);
    }
    // All are opened before any is placed, so that each inherits from the books as they were.
    let has_others = books.iter().next().is_some();
    let missing = parts
        .iter()
        .zip(&mut places)
        .filter(|(part, place)| place.is_none() && has_books(part));
    let opened: ArrayVec<_, { Rule::MAX_PARTS }> = missing
        .map(|(part, place)| (books.open_for(part, now), part.shadow, place))
        .collect();
    let found = taken;
    for (book, is_shadow, place) in opened {
        *place = books.place_for(is_shadow, taken, now);
        if let Some(place) = *place {
            books.places[place] = book;
            taken |= 1 << place;
        }
    }
    (places, taken, has_others && taken != found)
}
