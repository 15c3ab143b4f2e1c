//! Deciding on a call, which changes nothing.

use super::Account;
use crate::algorithms::{AnyMeter, Meter};
use crate::policy::books::PLAIN;
use crate::policy::decision::{Answer, Decision, Outcome};
use crate::policy::record::Record;
use crate::policy::seat::{Denial, Seat};
use crate::units::{Millis, Now};

impl<const B: usize> Account<'_, B> {
    #[inline(always)]
    pub(in crate::policy) fn judge(&mut self) {
        let (record, now) = (&self.record, self.now);
        for seat in self.seats.iter_mut().map_while(Option::as_mut) {
            let meter = record.meter_of(seat);
            seat.judge(
                meter,
                self.units,
                ban_left(record, seat, now) > Millis::ZERO,
                now,
            );
            if B > PLAIN && seat.limit < seat.full_limit && !seat.verdict.fits() {
                seat.look_past(&self.slowdowns, meter, self.units, now);
                if ban_left(record, seat, now) > Millis::ZERO && seat.denial == Some(Denial::Usage)
                {
                    seat.denial = Some(Denial::Ban);
                }
            }
        }
    }

    /// How long its enforced parts would have the call wait before it acts.
    #[inline(always)]
    pub(in crate::policy) fn delay(&self) -> Millis {
        let enforced = self.seats().filter(|seat| !seat.is_shadow);
        enforced.fold(Millis::ZERO, |longest, seat| {
            longest.max(seat.verdict.delay)
        })
    }

    #[inline(always)]
    pub(in crate::policy) fn hold_up(&mut self, delay: Millis) {
        if self.units > 0 {
            self.seats
                .iter_mut()
                .flatten()
                .for_each(|seat| seat.hold_up(delay));
        }
    }

    #[inline(always)]
    pub(in crate::policy) fn admits(&self) -> bool {
        self.seats()
            .all(|seat| seat.denial.is_none() || seat.is_shadow)
    }

    /// The largest cost that its enforced parts have room for. Shadows count if there are no others.
    pub(in crate::policy) fn room(&self) -> u64 {
        let is_shadow = self.is_shadow();
        let room = |seat: &Seat| match self.record.meter_of(seat) {
            _ if ban_left(&self.record, seat, self.now) > Millis::ZERO => 0,
            Some(meter) => meter.room(seat.limit),
            None => seat.limit,
        };
        self.seats()
            .filter(|seat| seat.is_shadow == is_shadow)
            .map(room)
            .min()
            .unwrap_or(u64::MAX)
    }

    #[inline(always)]
    pub fn is_shadow(&self) -> bool {
        self.seats().all(|seat| seat.is_shadow)
    }

    /// That of the deciding part, as things stand.
    #[inline(always)]
    pub fn decision(&self) -> Decision {
        let deciding = Decision::deciding(self.seats().map(
            #[inline(always)]
            |seat| self.decision_of(seat),
        ));
        deciding.map_or(Decision::UNLIMITED, |(decision, _)| decision)
    }

    #[inline(always)]
    fn decision_of(&self, seat: &Seat) -> Decision {
        let (record, now) = (&self.record, self.now);
        let ban = ban_left(record, seat, now);
        let (limit, used, reset) = match record.meter_of(seat) {
            Some(AnyMeter::Bucket(bucket)) => (
                bucket.limit_in_force(seat.limit),
                bucket.used(),
                bucket.reset(now),
            ),
            Some(meter) => (seat.limit, meter.used(), meter.reset(now)),
            None if B == PLAIN => (seat.limit, 0, Millis::ZERO),
            None => {
                let behind = record.books.used_last(Some(seat.kind));
                (
                    seat.limit,
                    0,
                    behind.map_or(Millis::ZERO, |book| book.meter.reset(now)),
                )
            }
        };
        let wait = match seat.denial {
            _ if seat.is_shadow => Millis::ZERO,
            None => seat.verdict.delay,
            Some(_) => seat
                .verdict
                .wait
                .min(record.override_left(now).unwrap_or(Millis::NEVER))
                .max(ban),
        };
        let outcome = Outcome {
            denied: seat.denial.is_some() && !seat.is_shadow,
            shadow_denied: seat.denial.is_some() && seat.is_shadow,
            started_ban: seat.started_ban,
        };
        let answer = Answer {
            allowed: u64::from(!outcome.denied),
            limit,
            remaining: if ban > Millis::ZERO {
                0
            } else {
                limit.saturating_sub(used)
            },
            wait_ms: if wait == Millis::NEVER {
                Answer::NEVER
            } else {
                wait.0
            },
            reset_ms: reset.max(ban).0,
        };
        Decision {
            answer,
            outcome,
            kind: seat.kind,
            is_shadow: seat.is_shadow,
        }
    }
}

#[inline(always)]
fn ban_left<const B: usize>(record: &Record<B>, seat: &Seat, now: Now) -> Millis {
    let enforced = record.penalty.ban_left(now);
    if B > PLAIN && seat.is_shadow {
        enforced.max(record.shadow_penalty.ban_left(now))
    } else {
        enforced
    }
}
