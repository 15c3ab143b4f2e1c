//! Calls of other paces in a bucket. They leave it at worst empty, and take out only their own.

use super::flow::{Flow, Style};
use super::level::Bucket;
use crate::units::{MAX_USAGE, Moment, Now};

/// What calls of other paces put in.
#[derive(Clone, Copy, Debug, Default)]
pub struct Guests {
    /// Their share of the level.
    pub parts: u128,
    /// While the capacity is not known: how far a bucket that they emptied would have refilled.
    pub refilled: u128,
    /// What the call that is being recorded added, which its ticket remembers. It is not stored.
    pub added: u128,
}

impl Bucket {
    /// The same units under another rate, as guests. `adopt` cuts them to the capacity.
    pub fn heir(&self, flow: &Flow, now: Now) -> Self {
        let level = self.parts_under(flow.rate, self.level);
        let guests = Some(Guests {
            parts: level,
            ..Guests::default()
        });
        Self {
            level,
            guests,
            ..Self::new(flow, now)
        }
    }

    /// If the capacity is not known, `cut_guests_to` sees to it at the next call of its own.
    pub(super) fn add_guests(&mut self, units: u64) {
        let most = self.parts(if self.capacity == 0 {
            MAX_USAGE
        } else {
            self.capacity
        });
        let added = self.parts(units).min(most.saturating_sub(self.level));
        let guests = self.guests.get_or_insert_default();
        (guests.parts, guests.added) = (guests.parts + added, added);
        guests.refilled = guests.refilled.saturating_sub(added);
        self.level += added;
        self.fit_shares();
    }

    /// Returns whether any had to go.
    #[inline(always)]
    pub(super) fn cut_guests_to(&mut self, capacity: u64) -> bool {
        if let Some(guests) = self.guests
            && (self.capacity == 0 || capacity < self.capacity)
        {
            let kept = self
                .level
                .min(self.parts(capacity).saturating_sub(guests.refilled));
            let cut = (self.level - kept).min(guests.parts);
            self.level -= cut;
            self.guests = Some(Guests {
                parts: guests.parts - cut,
                ..Guests::default()
            });
            return cut > 0;
        }
        false
    }

    /// Gives back up to `parts` of what calls of other paces put in at `taken`.
    pub(super) fn refund_guest_parts(&mut self, parts: u128, taken: Moment, now: Now) -> u64 {
        if self.style == Style::Leaky || self.has_forgotten(taken, now) {
            return 0;
        }
        let Some(guests) = &mut self.guests else {
            return 0;
        };
        let parts = parts.min(guests.parts);
        guests.parts -= parts;
        self.take_out(parts)
    }
}
