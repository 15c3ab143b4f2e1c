//! One key under one rule. An account judges a call, and then records what came of it.

mod binding;
mod judging;
mod recording;

use super::books::Places;
use super::record::Record;
use super::seat::Seat;
use super::shape::Shape;
use crate::algorithms::Slowdown;
use crate::units::Now;

pub use binding::{Binding, Purpose};

pub struct Account<'a, S: Shape<'a>> {
    pub record: Record<'a, S>,
    /// The call's cost.
    pub units: u64,
    /// One for each part of the rule in force. `unlimited` has none.
    pub(super) seats: S::Few<Seat>,
    slowdowns: [Option<Slowdown>; 2],
    /// Binding changed the books, and a wait is true only if that is stored.
    is_rearranged: bool,
    /// The books that took the call's units.
    pub(super) charged: Places,
    pub(super) now: Now,
}

impl<'a, S: Shape<'a>> Record<'a, S> {
    #[inline(always)]
    fn meter_of(&self, seat: &Seat) -> Option<&S::Meter> {
        Some(&self.books[if S::IS_PLAIN { 0 } else { seat.place? }].meter)
    }

    #[inline(always)]
    fn meter_of_mut(&mut self, seat: &Seat) -> Option<&mut S::Meter> {
        Some(&mut self.books[if S::IS_PLAIN { 0 } else { seat.place? }].meter)
    }
}
