//! Leases summed by the second in which they lapse, in order, read in place.
//!
//! A slot whose leases have ended is a hole. A new second takes the nearest one, so a call changes
//! a few slots however many holders there are.

use std::ops::Range;

use smallvec::SmallVec;

use crate::bytes::{Fields, Reader};
use crate::units::{MAX_COUNT, Moment};

pub const SLOT_LEN: usize = 13;
const UNITS: usize = 7;

/// How many slots are moved to reach a hole, before all are laid out anew instead.
const REACH: usize = 48;

#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    /// The latest end among its leases.
    pub end: Moment,
    pub units: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Slots<'a> {
    pub stored: &'a [u8],
    /// Those outside are free.
    pub in_use: Range<usize>,
    /// The slots that differ from what is stored.
    pub changed: SmallVec<[(usize, Slot); 2]>,
    /// One that found no hole.
    pub unplaced: Option<Slot>,
}

impl Slot {
    pub fn second(self) -> i64 {
        self.end.0 / 1000
    }

    pub fn append_to(self, out: &mut Vec<u8>) {
        Fields::new()
            .moment(self.end)
            .uint(UNITS, self.units)
            .append_to(out);
    }
}

impl Slots<'_> {
    pub fn capacity(&self) -> usize {
        self.stored.len() / SLOT_LEN
    }

    pub fn get(&self, index: usize) -> Slot {
        if let Some(&(_, slot)) = self.changed.iter().find(|&&(at, _)| at == index) {
            return slot;
        }
        let mut reader = Reader::new(&self.stored[index * SLOT_LEN..][..SLOT_LEN]);
        let end = reader.moment().unwrap_or_default();
        let units = reader.uint(UNITS).unwrap_or_default().min(MAX_COUNT);
        Slot { end, units }
    }

    pub fn set(&mut self, index: usize, slot: Slot) {
        match self.changed.binary_search_by_key(&index, |&(at, _)| at) {
            Ok(found) => self.changed[found].1 = slot,
            Err(place) => self.changed.insert(place, (index, slot)),
        }
    }

    /// The slot for the second that `end` is in, or else where it belongs.
    pub fn find(&self, end: Moment) -> Result<usize, usize> {
        let second = Slot { end, units: 0 }.second();
        let Range {
            start: mut low,
            end: mut high,
        } = self.in_use;
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle).second() < second {
                low = middle + 1
            } else {
                high = middle
            }
        }
        let is_found = low < self.in_use.end && self.get(low).second() == second;
        if is_found { Ok(low) } else { Err(low) }
    }

    /// Puts `slot` before the one at `index`.
    pub fn insert(&mut self, index: usize, slot: Slot) {
        let is_hole = |at: &usize| {
            *at < self.capacity() && (!self.in_use.contains(at) || self.get(*at).units == 0)
        };
        let nearby = (0..REACH.min(self.capacity()))
            .flat_map(|distance| [Some(index + distance), index.checked_sub(distance + 1)]);
        let Some(hole) = nearby.flatten().find(is_hole) else {
            self.unplaced = Some(slot);
            return;
        };
        if hole >= index {
            (index..hole)
                .rev()
                .for_each(|at| self.set(at + 1, self.get(at)));
            self.set(index, slot);
        } else {
            (hole + 1..index).for_each(|at| self.set(at - 1, self.get(at)));
            self.set(index - 1, slot);
        }
        self.in_use = match self.in_use.is_empty() {
            true => hole..hole + 1,
            false => self.in_use.start.min(hole)..self.in_use.end.max(hole + 1),
        };
    }

    /// Those that hold any, in order, but for an unplaced one.
    pub fn held(&self) -> impl DoubleEndedIterator<Item = Slot> {
        self.in_use
            .clone()
            .map(|index| self.get(index))
            .filter(|slot| slot.units > 0)
    }
}
