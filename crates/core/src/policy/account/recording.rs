//! Putting a call into the books, or taking it out again.

use super::Account;
use crate::algorithms::{AnyMeter, Kind, Meter};
use crate::policy::books::PLAIN;
use crate::policy::limit::Fault;
use crate::policy::seat::Denial;
use crate::units::{Millis, Moment};

impl<const B: usize> Account<'_, B> {
    /// Records the call's units in the books of each part that has not denied it, and unless it is
    /// a shadow call, in all other open books. It acts after `delay`.
    #[inline(always)]
    pub fn charge(&mut self, delay: Millis) {
        let (units, now) = (self.units, self.now);
        if units == 0 {
            return;
        }
        let mut passed_over = 0u32;
        for seat in self.seats.iter().map_while(Option::as_ref) {
            let (Some(place), Some(meter)) = (seat.place, self.record.meter_of_mut(seat)) else {
                continue;
            };
            if seat.denial.is_some() {
                passed_over |= 1 << place;
                continue;
            }
            if let AnyMeter::Bucket(bucket) = meter
                && delay > seat.verdict.delay
            {
                bucket.skip_to(delay);
            }
            meter.charge(units, now);
            self.charged |= 1 << place;
        }
        if B > PLAIN && !self.is_shadow() {
            for (place, book) in self.record.books.places.iter_mut().enumerate() {
                // A rehearsal counts only what it would have admitted.
                if let Some(book) = book
                    && self.charged & 1 << place == 0
                    && !(book.is_closed(now)
                        || (book.is_rehearsal && passed_over & 1 << place != 0))
                {
                    book.meter.charge_guest(units, now);
                    self.charged |= 1 << place;
                }
            }
        }
        let counts_units = |place: usize| {
            let book = self.record.books.places[place].as_ref();
            self.charged & 1 << place != 0
                && book.is_some_and(|book| !book.meter.kind().needs_ticket())
        };
        self.record.is_changed |= (0..B).any(counts_units);
    }

    /// Starts the ban that the parts which denied the call ask for, and keeps their waits true.
    #[inline(always)]
    pub(in crate::policy) fn note_denials(&mut self) {
        let (units, now) = (self.units, self.now);
        let before = [self.record.penalty, self.record.shadow_penalty];
        for index in 0..B {
            let Some(seat) = self.seats[index] else { break };
            if seat.denial.is_none_or(|denial| denial == Denial::Cost) {
                continue;
            }
            self.record.is_changed |= self.is_rearranged && units > 0;
            if let Some(bans) = &self.parts()[index].bans
                && seat.is_offended(self.record.meter_of(&seat), units, now)
            {
                let is_shadow = B > PLAIN && seat.is_shadow;
                let next = before[usize::from(is_shadow)].after_offence(
                    bans,
                    self.record.override_left(now),
                    now,
                );
                let penalty = if is_shadow {
                    &mut self.record.shadow_penalty
                } else {
                    &mut self.record.penalty
                };
                if next.ban_left(now) > penalty.ban_left(now) {
                    *penalty = next;
                }
                self.seats[index]
                    .iter_mut()
                    .for_each(|seat| seat.started_ban = true);
                self.record.is_changed = true;
            }
            if let (Some(AnyMeter::Bucket(bucket)), Some(Denial::Usage)) =
                (self.record.meter_of_mut(&seat), seat.denial)
            {
                self.record.is_changed |= bucket.note_denial(seat.verdict.wait, now);
            }
        }
    }

    /// Takes back a ban that could not be stored, so that the answer does not speak of it.
    #[inline(always)]
    pub fn withdraw_bans(&mut self) {
        for seat in self
            .seats
            .iter_mut()
            .flatten()
            .filter(|seat| seat.started_ban)
        {
            seat.started_ban = false;
            if seat.is_shadow {
                &mut self.record.shadow_penalty
            } else {
                &mut self.record.penalty
            }
            .lift_ban();
        }
    }

    /// Gives back the call's units, which were taken at or before `taken`. Other books give back no
    /// more than its own did.
    pub fn refund(&mut self, taken: Moment) -> Result<(), Fault> {
        if self.seats().next().is_some() && self.seats().all(|seat| seat.kind == Kind::Leaky) {
            return Err(Fault::LeakyRefund);
        }
        let (mut returned, mut own, now) = (0, 0u32, self.now);
        for seat in self.seats.iter().flatten() {
            if let (Some(place), Some(meter)) = (seat.place, self.record.meter_of_mut(seat)) {
                let units = meter.refund(self.units, taken, now);
                self.record.is_changed |= units > 0;
                returned = returned.max(if seat.is_shadow { 0 } else { units });
                own |= 1 << place;
            }
        }
        for (place, book) in self.record.books.places.iter_mut().enumerate() {
            if let Some(book) = book
                .as_mut()
                .filter(|_| own & 1 << place == 0 && returned > 0)
            {
                book.meter.refund_guest(returned, taken, now);
            }
        }
        Ok(())
    }
}
