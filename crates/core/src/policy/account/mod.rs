//! One key under one rule. An account judges a call, and then records what came of it.

mod binding;
mod judging;
mod recording;

use super::record::Record;
use super::seat::Seat;
use crate::algorithms::{AnyMeter, Slowdown};
use crate::rule::{Part, Rule};
use crate::units::Now;

pub use binding::{Binding, Purpose};

#[derive(Debug)]
pub struct Account<'a, const B: usize> {
    pub record: Record<'a, B>,
    /// The call's cost.
    pub units: u64,
    callers_parts: &'a [Part],
    /// The key's own rule, which is followed instead.
    overriding: Option<Rule>,
    /// One for each part of the rule in force. `unlimited` has none.
    pub(super) seats: [Option<Seat>; B],
    slowdowns: [Option<Slowdown>; 2],
    /// Binding changed the books, and a wait is true only if that is stored.
    is_rearranged: bool,
    /// A bit for each place whose books took the call's units.
    pub(super) charged: u32,
    pub(super) now: Now,
}

impl<'a, const B: usize> Account<'a, B> {
    #[inline(always)]
    fn parts(&self) -> &[Part] {
        self.overriding
            .as_ref()
            .map_or(self.callers_parts, Rule::parts)
    }

    #[inline(always)]
    pub(super) fn seats(&self) -> impl Iterator<Item = &Seat> {
        self.seats.iter().map_while(Option::as_ref)
    }
}

impl<'a, const B: usize> Record<'a, B> {
    #[inline(always)]
    fn meter_of(&self, seat: &Seat) -> Option<&AnyMeter<'a>> {
        Some(&self.books.places[seat.place?].as_ref()?.meter)
    }

    #[inline(always)]
    pub(super) fn meter_of_mut(&mut self, seat: &Seat) -> Option<&mut AnyMeter<'a>> {
        Some(&mut self.books.places[seat.place?].as_mut()?.meter)
    }
}
