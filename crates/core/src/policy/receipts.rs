//! A ticket's dealings with one key: issuing a receipt, renewing it, and settling it.

use smallvec::SmallVec;

use super::account::Account;
use super::book::Book;
use super::limit::Fault;
use super::record::Record;
use super::shape::{Any, Shape};
use super::ticket::{Ending, Receipt, Stub};
use crate::algorithms::concurrent::{Lease, Leases};
use crate::algorithms::{AnyMeter, Meter, ViewMut, Viewed};
use crate::units::{Millis, Moment, Now};

impl<'a, S: Shape<'a>> Account<'a, S> {
    /// Takes the leases and passes of an admitted call, and lists all that its books gave.
    pub fn issue(&mut self, length: Millis) -> Result<SmallVec<[Stub; 2]>, Fault> {
        let mut stubs = SmallVec::new();
        let seats = &self.seats;
        for (place, book) in self.record.books.iter_mut().enumerate() {
            let is_own = seats
                .iter()
                .any(|seat| seat.place == Some(place) && seat.denial.is_none());
            let kind = book.meter.kind();
            match book.meter.view_mut() {
                ViewMut::Concurrent(leases) if is_own && self.units > 0 => {
                    stubs.push(Stub::Lease(hold(leases, self.units, length)?));
                    self.record.is_changed = true;
                }
                ViewMut::Breaker(breaker) if is_own => {
                    let (pass, changed) = breaker.let_through(length);
                    // Two breakers that share a generation would both hear of each pass.
                    if !stubs.contains(&Stub::Pass(pass)) {
                        stubs.push(Stub::Pass(pass));
                    }
                    self.record.is_changed |= changed;
                }
                ViewMut::Bucket(bucket) if self.charged.has(place) => {
                    let draught = bucket.draught(self.units, is_own);
                    stubs.push(Stub::Parts {
                        kind,
                        mark: bucket.mark(),
                        draught,
                    });
                }
                _ if self.charged.has(place) && !kind.needs_ticket() => {
                    stubs.push(Stub::Units {
                        kind,
                        mark: book.meter.mark(),
                    });
                }
                _ => {}
            }
        }
        Ok(stubs)
    }
}

impl Account<'_, Any> {
    /// Frees the receipt's leases, reports to its breakers, and settles the account's units, which
    /// are the true cost, against those that were taken.
    pub fn settle(&mut self, receipt: &Receipt, ending: Ending, began: Moment, unique: u64) {
        let now = self.now;
        let cost = if ending == Ending::Cancelled {
            0
        } else {
            self.units
        };
        let (mut changed, taken) = (false, began.min(now.ms));
        for book in self.record.books.iter_mut() {
            changed |= give_back(book, receipt, cost, taken, now) > 0;
            for &stub in &receipt.stubs {
                match (stub, &mut book.meter) {
                    (Stub::Lease(lease), AnyMeter::Concurrent(leases)) => {
                        changed |= leases.release(lease, receipt.units)
                    }
                    (Stub::Pass(pass), AnyMeter::Breaker(breaker)) => {
                        let counts = breaker.withdraw(pass);
                        if counts && ending != Ending::Cancelled {
                            breaker.report(ending == Ending::Failed, now.ms - taken, unique);
                        }
                        changed |= counts;
                    }
                    _ => {}
                }
            }
        }
        self.record.is_changed |= changed;
        self.units = cost.saturating_sub(receipt.units);
        if self.seats.is_empty() && self.record.override_words().is_none() {
            self.charge_without_rule(receipt);
        } else {
            self.charge(Millis::ZERO);
        }
    }

    /// The rule is gone, so the excess goes to the books that are open, or for a shadow to its own.
    fn charge_without_rule(&mut self, receipt: &Receipt) {
        for book in self.record.books.iter_mut().filter(|_| self.units > 0) {
            let gave = |stub: &Stub| {
                matches!(*stub, Stub::Units { kind, mark } | Stub::Parts { kind, mark, .. }
                    if (kind, mark) == (book.meter.kind(), book.meter.mark()))
            };
            let is_own = |stub: &Stub| {
                gave(stub) && matches!(stub, Stub::Parts { draught, .. } if draught.is_own)
            };
            if book.is_closed(self.now) || (receipt.is_shadow && !receipt.stubs.iter().any(gave)) {
                continue;
            }
            if receipt.stubs.iter().any(is_own) {
                book.meter.charge(self.units, self.now);
            } else {
                book.meter.charge_guest(self.units, self.now);
            }
            self.record.is_changed = true;
        }
    }
}

impl Record<'_, Any> {
    /// Makes the receipt's leases and passes last for `length` from now. Returns false if a lease is
    /// no longer held, as after a reset or a step of the clock.
    pub fn renew(&mut self, receipt: &mut Receipt, length: Millis) -> Result<bool, Fault> {
        for stub in &mut receipt.stubs {
            let (old, mut is_held) = (*stub, false);
            for book in self.books.iter_mut() {
                let renewed = match (old, &mut book.meter) {
                    (Stub::Lease(lease), AnyMeter::Concurrent(leases)) => {
                        let was_held = leases.release(lease, receipt.units);
                        was_held
                            .then(|| hold(leases, receipt.units, length))
                            .transpose()?
                            .map(Stub::Lease)
                    }
                    (Stub::Pass(pass), AnyMeter::Breaker(breaker)) => breaker
                        .withdraw(pass)
                        .then(|| Stub::Pass(breaker.let_through(length).0)),
                    _ => None,
                };
                is_held |= renewed.is_some();
                *stub = renewed.unwrap_or(*stub);
            }
            if !is_held && matches!(old, Stub::Lease(_)) {
                return Ok(false);
            }
            self.is_changed |= *stub != old;
        }
        Ok(true)
    }
}

fn hold(leases: &mut Leases, units: u64, length: Millis) -> Result<Lease, Fault> {
    leases
        .hold(units, length)
        .ok_or(Fault::TooManyLeaseEnds(Leases::MAX_SECONDS))
}

/// Returns to a book what it gave beyond the true cost. One that was opened since may have
/// inherited the units from a book that did.
fn give_back(
    book: &mut Book<AnyMeter>,
    receipt: &Receipt,
    cost: u64,
    taken: Moment,
    now: Now,
) -> u64 {
    let unused = receipt.units.saturating_sub(cost);
    if unused == 0 {
        return 0;
    }
    let mut is_heir = false;
    for &stub in &receipt.stubs {
        let (Stub::Units { kind, mark } | Stub::Parts { kind, mark, .. }) = stub else {
            continue;
        };
        if kind != book.meter.kind() {
            continue;
        }
        is_heir = book.is_heir && !book.is_rehearsal && !receipt.is_shadow;
        match (stub, &mut book.meter) {
            (_, meter) if meter.mark() != mark => {}
            (Stub::Parts { draught, .. }, AnyMeter::Bucket(bucket)) => {
                return bucket.settle(draught, cost, taken, now);
            }
            (_, meter) => return meter.refund(unused, taken, now),
        }
    }
    if is_heir {
        book.meter.refund_guest(unused, taken, now)
    } else {
        0
    }
}
