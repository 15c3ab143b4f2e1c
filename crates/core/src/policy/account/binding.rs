//! Putting a record under a rule: which rule is in force, and which books each part has.

use arrayvec::ArrayVec;

use super::Account;
use crate::algorithms::{Algorithm, Kind, Slowdown, ViewMut, Viewed};
use crate::policy::books::Places;
use crate::policy::limit::{Fault, Limit, Origin};
use crate::policy::penalty::Penalty;
use crate::policy::record::Record;
use crate::policy::scale::Scale;
use crate::policy::seat::Seat;
use crate::policy::shape::{Any, One, Plain, Shape};
use crate::rule::{Part, Rule, RuleReader};
use crate::units::{Now, Span};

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
}

impl<'a, M: Viewed<'a>> Account<'a, Plain<M>> {
    /// `meter` is of the part's pace. Nothing is computed before `bind`, so that the account is
    /// built where it will stay: moving one cost more instructions than deciding did.
    #[inline(always)]
    pub fn plain(meter: M, ban: Option<Span>, part: &Part, units: u64, now: Now) -> Self {
        let seat = Seat::new(part, Some(0), None, &Penalty::default());
        Self::with(Record::plain(meter, ban), One(seat), units, now)
    }

    #[inline(always)]
    pub fn bind(&mut self, part: &Part) {
        self.record.advance_books(self.now);
        self.adopt(part, 0, false, 0);
    }
}

impl Account<'_, Any> {
    /// With an empty record and no rule, to be filled in where it stands.
    #[inline(always)]
    pub fn empty(units: u64, now: Now) -> Self {
        Self::with(Record::empty(), ArrayVec::new(), units, now)
    }

    /// Seats the parts of the key's override, or else of the limit's rule.
    pub fn bind(&mut self, limit: &Limit, binding: &mut Binding) -> Result<(), Fault> {
        let (purpose, now) = (binding.purpose, self.now);
        let corrects = matches!(purpose, Purpose::Correct | Purpose::End);
        let mut overriding = None;
        if let Some(words) = self.record.override_words() {
            let parts = binding
                .overrides
                .read(words)
                .map_err(Fault::Override)?
                .parts();
            // A block has no books, so a correction goes to the caller's rule.
            let is_block = parts.iter().any(|part| part.limit == 0 && !part.shadow);
            overriding = (!(corrects && is_block)).then_some(parts);
        }
        let parts = overriding.unwrap_or(limit.parts);
        if matches!(purpose, Purpose::Take | Purpose::Correct) {
            refuse_ticket_rules(limit.parts)?;
            refuse_ticket_rules(overriding.unwrap_or_default())?;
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
            && let Some(held) = self.record.rival_of(parts)
        {
            return Err(Fault::OtherAlgorithm { held, wanted });
        }

        let rule_scale = limit.scale.filter(|_| overriding.is_none());
        self.slowdowns = [
            self.record.scale.and_then(Scale::slowdown),
            rule_scale.and_then(|scale| scale.slowdown(now)),
        ];
        let share = self
            .slowdowns
            .iter()
            .any(Option::is_some)
            .then(|| Slowdown::share_at(&self.slowdowns, now.ms));
        let has_books = |part: &Part| part.limit > 0 || corrects;
        let mut taken = Places::default();
        for part in parts {
            let place = self
                .record
                .find_books(part, taken)
                .filter(|_| has_books(part));
            place.inspect(|&place| taken.add(place));
            let penalty = if part.shadow {
                &self.record.shadow_penalty
            } else {
                &self.record.penalty
            };
            self.seats.push(Seat::new(part, place, share, penalty));
        }
        if taken.count() < parts.len() {
            self.open_missing_books(parts, has_books, &mut taken);
        }
        for (index, part) in parts.iter().enumerate() {
            if let Some(place) = self.seats[index].place {
                self.adopt(part, place, overriding.is_some(), binding.unique);
            }
        }
        if taken != Places::default() {
            self.is_rearranged |= self.record.hand_over(taken, now);
        }
        Ok(())
    }

    fn open_missing_books(
        &mut self,
        parts: &[Part],
        has_books: impl Fn(&Part) -> bool,
        taken: &mut Places,
    ) {
        let (record, now) = (&mut self.record, self.now);
        let older = record.books.len();
        // Those that need another's place wait until all have inherited from the books as they were.
        let mut waiting = ArrayVec::<_, { Rule::MAX_PARTS }>::new();
        for (part, seat) in parts.iter().zip(&mut self.seats) {
            if seat.place.is_none()
                && has_books(part)
                && let Some(book) = record.open_books(part, older, now)
            {
                self.is_rearranged |= older > 0;
                if record.books.is_full() {
                    waiting.push((book, seat));
                } else {
                    taken.add(*seat.place.insert(record.books.len()));
                    record.books.push(book);
                }
            }
        }
        for (book, seat) in waiting.drain(..) {
            if let Some(place) = record.least_needed(seat.is_shadow, *taken, now) {
                taken.add(*seat.place.insert(place));
                record.books[place] = book;
            }
        }
    }
}

impl<'a, S: Shape<'a>> Account<'a, S> {
    #[inline(always)]
    fn with(record: Record<'a, S>, seats: S::Few<Seat>, units: u64, now: Now) -> Self {
        Self {
            record,
            units,
            seats,
            slowdowns: [None; 2],
            is_rearranged: false,
            charged: Places::default(),
            now,
        }
    }

    /// Has a part's books take on its numbers. A shadow sets none in books that an enforced rule uses.
    #[inline(always)]
    fn adopt(&mut self, part: &Part, place: usize, is_override: bool, unique: u64) {
        let is_alone = self.record.books.len() == 1;
        let book = &mut self.record.books[place];
        book.is_rehearsal &= part.shadow;
        book.is_by_override = is_override;
        let is_owner = !part.shadow || book.is_rehearsal || is_alone;
        match (book.meter.view_mut(), &part.algorithm) {
            (ViewMut::Fixed(window), Algorithm::Fixed(period)) => {
                self.record.is_changed |= window.adopt(period, self.now)
            }
            (ViewMut::Sliding(log), Algorithm::Sliding(slide)) if is_owner => log.slot = slide.slot,
            (ViewMut::Bucket(bucket), Algorithm::Bucket(flow)) => {
                bucket.expect(flow);
                if is_owner {
                    self.is_rearranged |= bucket.adopt(flow, part.limit, self.now);
                    if !S::IS_PLAIN {
                        self.is_rearranged |= bucket.adopt_drag(flow, &self.slowdowns, self.now);
                    }
                }
            }
            (ViewMut::Concurrent(leases), _) => leases.adopt(unique),
            (ViewMut::Breaker(breaker), Algorithm::Breaker(trip)) => {
                self.record.is_changed |= breaker.adopt(*trip, unique)
            }
            _ => {}
        }
    }
}

#[inline]
fn refuse_ticket_rules(parts: &[Part]) -> Result<(), Fault> {
    for part in parts {
        if part.kind().needs_ticket() {
            return Err(Fault::NeedsTicket(part.kind()));
        }
    }
    Ok(())
}
