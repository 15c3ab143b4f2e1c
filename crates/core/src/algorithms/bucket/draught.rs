//! What a ticket takes from a bucket, and what it can give back.

use super::flow::Style;
use super::level::Bucket;
use crate::units::{Moment, Now};

/// What a ticket keeps of a call on a bucket, in parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draught {
    /// A call of another pace adds only what fits.
    pub is_own: bool,
    pub added: u128,
    pub level_after: u128,
    pub generation: u64,
}

impl Bucket {
    /// Of the call that was just recorded.
    pub fn draught(&mut self, units: u64, is_own: bool) -> Draught {
        if self.generation == 0 && self.style == Style::Token {
            self.generation = self.as_of_us as u64;
        }
        let added = if is_own {
            self.parts(units)
        } else {
            self.guests.map_or(0, |guests| guests.added)
        };
        Draught {
            is_own,
            added,
            level_after: self.level,
            generation: self.generation,
        }
    }

    /// Gives back what a call added beyond its true `cost`, but for what would have refilled by now
    /// had nobody come after it. Others may have taken that again.
    pub fn settle(&mut self, draught: Draught, cost: u64, taken: Moment, now: Now) -> u64 {
        let still_missing = draught
            .level_after
            .saturating_sub(self.at_full_rate(taken.until(now.ms).0 * 1000));
        let parts = draught
            .added
            .saturating_sub(self.parts(cost))
            .min(still_missing);
        match (self.style, draught.is_own) {
            // It has been full or reset since, so nothing of the call is left in it.
            _ if draught.generation != self.generation => 0,
            (Style::Leaky, _) => 0,
            (Style::Token, true) => self.take_out(parts),
            (Style::Token, false) => self.refund_guest_parts(parts, taken, now),
        }
    }
}
