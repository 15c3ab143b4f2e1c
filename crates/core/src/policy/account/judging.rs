//! Deciding on a call, which changes nothing.

use super::Account;
use crate::algorithms::{Meter, View, Viewed};
use crate::policy::decision::{Answer, Decision, Outcome};
use crate::policy::record::Record;
use crate::policy::seat::{Denial, Seat};
use crate::policy::shape::Shape;
use crate::units::{Millis, Now};

impl<'a, S: Shape<'a>> Account<'a, S> {
    /// Returns how long its enforced parts would have the call wait before it acts.
    #[inline(always)]
    pub(in crate::policy) fn judge(&mut self) -> Millis {
        let (record, now, mut delay) = (&self.record, self.now, Millis::ZERO);
        for seat in self.seats.iter_mut() {
            let meter = record.meter_of(seat);
            seat.judge(meter, self.units, now);
            if !S::IS_PLAIN && seat.limit < seat.full_limit && !seat.verdict.fits() {
                seat.look_past(&self.slowdowns, meter, self.units, now);
            }
            if seat.denial != Some(Denial::Cost) && ban_left(record, seat, now) > Millis::ZERO {
                seat.denial = Some(Denial::Ban);
            }
            if !seat.is_shadow {
                delay = delay.max(seat.verdict.delay);
            }
        }
        delay
    }

    pub(in crate::policy) fn hold_up(&mut self, delay: Millis) {
        if self.units > 0 {
            self.seats.iter_mut().for_each(|seat| seat.hold_up(delay));
        }
    }

    #[inline(always)]
    pub(in crate::policy) fn admits(&self) -> bool {
        self.seats
            .iter()
            .all(|seat| seat.denial.is_none() || seat.is_shadow)
    }

    /// The largest cost that its enforced parts have room for. Shadows count if there are no others.
    #[inline(always)]
    pub(in crate::policy) fn room(&self) -> u64 {
        let (is_shadow, mut room) = (self.is_shadow(), u64::MAX);
        for seat in self.seats.iter().filter(|seat| seat.is_shadow == is_shadow) {
            room = room.min(match self.record.meter_of(seat) {
                _ if ban_left(&self.record, seat, self.now) > Millis::ZERO => 0,
                Some(meter) => meter.room(seat.limit),
                None => seat.limit,
            });
        }
        room
    }

    #[inline(always)]
    pub fn is_shadow(&self) -> bool {
        self.seats.iter().all(|seat| seat.is_shadow)
    }

    /// That of the deciding part, as things stand.
    #[inline(always)]
    pub fn decision(&self) -> Decision {
        let mut joint = Decision::UNLIMITED;
        for (index, seat) in self.seats.iter().enumerate() {
            let next = self.decision_of(seat);
            joint = if index == 0 { next } else { joint.join(next).0 };
        }
        joint
    }

    #[inline(always)]
    fn decision_of(&self, seat: &Seat) -> Decision {
        let (record, now) = (&self.record, self.now);
        let ban = ban_left(record, seat, now);
        let (limit, used, reset) = match record.meter_of(seat) {
            Some(meter) => {
                let limit = if let View::Bucket(bucket) = meter.view() {
                    bucket.limit_in_force(seat.limit)
                } else {
                    seat.limit
                };
                (limit, meter.used(), meter.reset(now))
            }
            None => {
                let behind = record.books_used_last(seat.kind);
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
fn ban_left<'a, S: Shape<'a>>(record: &Record<'a, S>, seat: &Seat, now: Now) -> Millis {
    let enforced = record.penalty.ban_left(now);
    if !S::IS_PLAIN && seat.is_shadow {
        enforced.max(record.shadow_penalty.ban_left(now))
    } else {
        enforced
    }
}
