//! Putting a call into the books, or taking it out again.

use super::Account;
use crate::algorithms::{Kind, Meter, ViewMut, Viewed};
use crate::policy::books::Places;
use crate::policy::limit::Fault;
use crate::policy::seat::Denial;
use crate::policy::shape::Shape;
use crate::units::{Millis, Moment};

impl<'a, S: Shape<'a>> Account<'a, S> {
    /// Records the call's units in the books of each part that has not denied it, and unless it is
    /// a shadow call, in all other open books. It acts after `delay`.
    #[inline(always)]
    pub fn charge(&mut self, delay: Millis) {
        let (units, now) = (self.units, self.now);
        if units == 0 {
            return;
        }
        let mut passed_over = Places::default();
        for seat in self.seats.iter() {
            let (Some(place), Some(meter)) = (seat.place, self.record.meter_of_mut(seat)) else {
                continue;
            };
            if seat.denial.is_some() {
                passed_over.add(place);
                continue;
            }
            if let ViewMut::Bucket(bucket) = meter.view_mut()
                && delay > Millis::ZERO
                && delay > seat.verdict.delay
            {
                bucket.skip_to(delay);
            }
            meter.charge(units, now);
            self.record.is_changed |= S::IS_PLAIN || !seat.kind.needs_ticket();
            self.charged.add(place);
        }
        if !S::IS_PLAIN && self.charged.count() < self.record.books.len() && !self.is_shadow() {
            self.charge_other_books(passed_over);
        }
    }

    fn charge_other_books(&mut self, passed_over: Places) {
        for (place, book) in self.record.books.iter_mut().enumerate() {
            // A rehearsal counts only what it would have admitted.
            if !(self.charged.has(place)
                || book.is_closed(self.now)
                || (book.is_rehearsal && passed_over.has(place)))
            {
                book.meter.charge_guest(self.units, self.now);
                self.record.is_changed |= !book.meter.kind().needs_ticket();
                self.charged.add(place);
            }
        }
    }

    /// Starts the ban that the parts which denied the call ask for, and keeps their waits true.
    #[inline(always)]
    pub(in crate::policy) fn note_denials(&mut self) {
        let (record, units, now) = (&mut self.record, self.units, self.now);
        for seat in self.seats.iter_mut() {
            if seat.denial.is_none_or(|denial| denial == Denial::Cost) {
                continue;
            }
            record.is_changed |= self.is_rearranged && units > 0;
            if let Some(sentence) = seat.sentence
                && seat.is_offended(record.meter_of(seat), units, now)
            {
                let override_left = record.override_left(now);
                record
                    .penalty_mut(seat.is_shadow)
                    .impose(sentence, override_left, now);
                (seat.started_ban, record.is_changed) = (true, true);
            }
            if seat.denial == Some(Denial::Usage)
                && let Some(ViewMut::Bucket(bucket)) =
                    record.meter_of_mut(seat).map(Viewed::view_mut)
            {
                record.is_changed |= bucket.note_denial(seat.verdict.wait, now);
            }
        }
    }

    /// Takes back a ban that could not be stored, so that the answer does not speak of it.
    #[inline(always)]
    pub fn withdraw_bans(&mut self) {
        for seat in self.seats.iter_mut() {
            if std::mem::take(&mut seat.started_ban) {
                self.record.penalty_mut(seat.is_shadow).lift_ban();
            }
        }
    }

    /// Gives back the call's units, which were taken at or before `taken`. Other books give back no
    /// more than its own did.
    #[inline(always)]
    pub fn refund(&mut self, taken: Moment) -> Result<(), Fault> {
        if !self.seats.is_empty() && self.seats.iter().all(|seat| seat.kind == Kind::Leaky) {
            return Err(Fault::LeakyRefund);
        }
        let (mut returned, mut own, now) = (0, Places::default(), self.now);
        for seat in self.seats.iter() {
            if let (Some(place), Some(meter)) = (seat.place, self.record.meter_of_mut(seat)) {
                let units = meter.refund(self.units, taken, now);
                self.record.is_changed |= units > 0;
                returned = returned.max(if seat.is_shadow { 0 } else { units });
                own.add(place);
            }
        }
        if !S::IS_PLAIN && returned > 0 {
            let others = self
                .record
                .books
                .iter_mut()
                .enumerate()
                .filter(|&(place, _)| !own.has(place));
            for (_, book) in others {
                book.meter.refund_guest(returned, taken, now);
            }
        }
        Ok(())
    }
}
