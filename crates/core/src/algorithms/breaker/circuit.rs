//! A breaker's books: its state, and the changes between states.

use super::results::Results;
use super::words::{Threshold, Trip};
use crate::algorithms::meter::{Meter, Verdict};
use crate::grammar::value::BASIS_POINTS;
use crate::units::{Millis, Moment, Now, SteadyClock};

/// A breaker that nobody probes is forgotten, and so closed, after this long.
const PROBING_LIFETIME: Millis = Millis::DAY;

#[derive(Clone, Debug)]
pub struct Breaker {
    /// That of the last call, so that a result needs no rule.
    pub trip: Trip,
    /// Changes with the state. A result from another generation is ignored.
    pub generation: u64,
    pub clock: SteadyClock,
    /// A ticket may report until then.
    pub needed_until: Moment,
    pub circuit: Circuit,
}

#[derive(Clone, Debug)]
#[allow(
    clippy::large_enum_variant,
    reason = "the breaker is boxed, and is nearly always closed"
)]
pub enum Circuit {
    Closed(Results),
    /// Open until `probing_from`, and half-open after.
    Tripped {
        probing_from: Moment,
        successes: u64,
        /// When each probe in flight lapses.
        probes: Vec<Moment>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BreakerState {
    Closed,
    Open,
    HalfOpen,
}

/// What a ticket keeps of being let through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    pub generation: u64,
    pub end: Moment,
}

impl BreakerState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Closed => "closed",
            Self::Open => "open",
            Self::HalfOpen => "half-open",
        }
    }
}

impl Breaker {
    pub fn new(trip: Trip, now: Now) -> Self {
        Self {
            trip,
            generation: 0,
            clock: SteadyClock::new(now),
            needed_until: now.ms,
            circuit: Circuit::Closed(Results::default()),
        }
    }

    pub fn keeps(&self, trip: &Trip) -> bool {
        (self.trip.window, self.trip.is_shadow) == (trip.window, trip.is_shadow)
    }

    /// The same state under another window. Calls in flight report to both.
    pub fn heir(&self, trip: Trip) -> Self {
        let mut heir = Self {
            trip,
            ..self.clone()
        };
        heir.expire();
        heir
    }

    /// It stays open no longer than the new OPEN. Returns whether its numbers changed.
    pub fn adopt(&mut self, trip: Trip, unique: u64) -> bool {
        if self.is_blank() {
            self.generation = unique;
        }
        if let Circuit::Tripped { probing_from, .. } = &mut self.circuit {
            *probing_from = (self.clock.now + trip.open).min(*probing_from);
        }
        std::mem::replace(&mut self.trip, trip) != trip
    }

    pub fn state(&self) -> BreakerState {
        match self.circuit {
            Circuit::Closed(_) => BreakerState::Closed,
            Circuit::Tripped { probing_from, .. } if self.clock.now < probing_from => {
                BreakerState::Open
            }
            Circuit::Tripped { .. } => BreakerState::HalfOpen,
        }
    }

    pub fn failures(&self) -> u64 {
        match &self.circuit {
            Circuit::Closed(results) => results.failures(),
            Circuit::Tripped { .. } => 0,
        }
    }

    /// Lets a ticket through for `length`. Also tells whether the breaker changed.
    pub fn let_through(&mut self, length: Millis) -> (Pass, bool) {
        let end = self.clock.now + length;
        let mut changed = self.needed_until < end;
        if changed {
            // With a second to spare, a busy closed breaker is written once a second for this.
            self.needed_until = end + Millis::SECOND;
        }
        if let Circuit::Tripped { probes, .. } = &mut self.circuit {
            probes.push(end);
            changed = true;
        }
        (
            Pass {
                generation: self.generation,
                end,
            },
            changed,
        )
    }

    /// Takes a pass back. Returns whether it still counts.
    pub fn withdraw(&mut self, pass: Pass) -> bool {
        match &mut self.circuit {
            _ if pass.generation != self.generation => false,
            Circuit::Closed(_) => true,
            Circuit::Tripped { probes, .. } => {
                let place = probes.iter().position(|&end| end == pass.end);
                place.map(|place| probes.swap_remove(place)).is_some()
            }
        }
    }

    /// Hears how a call whose pass was just withdrawn ended.
    pub fn report(&mut self, failed: bool, took: Millis, unique: u64) {
        let (trip, now) = (self.trip, self.clock.now);
        let failed = failed || trip.slow.is_some_and(|slow| took > slow);
        let tripped = || Circuit::Tripped {
            probing_from: now + trip.open,
            successes: 0,
            probes: Vec::new(),
        };
        self.circuit = match &mut self.circuit {
            Circuit::Closed(results) => {
                results.add(failed, trip.window, now);
                if !reaches_threshold(results, trip) {
                    return;
                }
                tripped()
            }
            Circuit::Tripped { .. } if failed => tripped(),
            Circuit::Tripped { successes, .. } => {
                *successes += 1;
                if *successes < trip.probes {
                    return;
                }
                Circuit::Closed(Results::default())
            }
        };
        (self.generation, self.needed_until) = (unique, now);
    }

    fn expire(&mut self) {
        let now = self.clock.now;
        match &mut self.circuit {
            Circuit::Closed(results) => results.expire(self.trip.window, now),
            Circuit::Tripped { probes, .. } => probes.retain(|&end| now < end),
        }
        if self.is_blank() {
            self.clear();
        }
    }

    fn forgotten_at(&self) -> Moment {
        match &self.circuit {
            Circuit::Closed(results) => {
                let last = results.0.last().map(|part| part.last + self.trip.window);
                self.needed_until.max(last.unwrap_or_default())
            }
            Circuit::Tripped { probing_from, .. } => {
                self.needed_until.max(*probing_from) + PROBING_LIFETIME
            }
        }
    }
}

fn reaches_threshold(results: &Results, trip: Trip) -> bool {
    let (calls, failures) = (results.calls(), results.failures());
    calls >= trip.min_calls
        && match trip.threshold {
            Threshold::Failures(count) => failures >= count,
            Threshold::BasisPoints(share) => failures * BASIS_POINTS >= calls * share,
        }
}

impl Meter for Breaker {
    fn advance(&mut self, now: Now) -> bool {
        let stepped = self.clock.advance(now);
        self.expire();
        stepped
    }

    /// Its one place is taken unless it is closed.
    fn used(&self) -> u64 {
        u64::from(self.state() != BreakerState::Closed)
    }

    fn is_blank(&self) -> bool {
        self.forgotten_at() <= self.clock.now
    }

    fn reset(&self, _now: Now) -> Millis {
        let end = match &self.circuit {
            Circuit::Closed(results) => {
                let failed = results.0.iter().rfind(|part| part.failures > 0);
                failed
                    .map(|part| part.last + self.trip.window)
                    .unwrap_or_default()
            }
            Circuit::Tripped {
                probing_from,
                probes,
                ..
            } => probes.iter().copied().fold(*probing_from, Moment::max),
        };
        self.clock.now.until(end)
    }

    fn lifetime(&self, _now: Now) -> Millis {
        self.clock.now.until(self.forgotten_at())
    }

    fn horizon(&self) -> Millis {
        self.trip.window
    }

    /// A call is a call, whatever its cost.
    fn judge(&self, _cost: u64, _limit: u64, _now: Now) -> Verdict {
        let Circuit::Tripped {
            probing_from,
            successes,
            probes,
        } = &self.circuit
        else {
            return Verdict::FITS;
        };
        let has_place = successes + (probes.len() as u64) < self.trip.probes;
        let next_lapse = probes.iter().copied().min().filter(|_| !has_place);
        Verdict::waiting(self.clock.now.until(next_lapse.unwrap_or(*probing_from)))
    }

    /// Only a ticket's result counts.
    fn charge(&mut self, _units: u64, _now: Now) {}

    fn refund(&mut self, _units: u64, _taken: Moment, _now: Now) -> u64 {
        0
    }

    fn clear(&mut self) {
        (self.circuit, self.needed_until) = (Circuit::Closed(Results::default()), self.clock.now);
    }

    fn mark(&self) -> u64 {
        self.generation
    }

    fn pace(&self) -> Option<String> {
        Some(self.trip.window.to_string())
    }
}
