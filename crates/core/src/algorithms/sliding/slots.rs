//! A sliding log's entries as they lie in memory, read in place.

use std::hint::{black_box, select_unpredictable};

use crate::bytes::Reader;
use crate::units::Millis;

/// Bytes in each of a slot's two little-endian fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Widths {
    pub time: usize,
    pub total: usize,
}

impl Widths {
    pub const WIDEST: Self = Self { time: 5, total: 8 };

    #[inline(always)]
    pub fn holding(time: u64, total: u64) -> Self {
        let bytes = |value: u64| (value | 1).ilog2() as usize / 8 + 1;
        Self {
            time: bytes(time),
            total: bytes(total),
        }
    }

    pub fn fit_in(self, other: Self) -> bool {
        self.time <= other.time && self.total <= other.total
    }

    pub fn slot_len(self) -> usize {
        self.time + self.total
    }
}

/// Slots of (time, running total), oldest first. Free slots follow, and have a total of zero.
#[derive(Clone, Copy, Debug)]
pub struct Slots<'a> {
    bytes: &'a [u8],
    widths: Widths,
    capacity: usize,
}

impl<'a> Slots<'a> {
    /// Zero bytes after the last slot, so that any field is one eight-byte load.
    pub const PADDING: usize = 7;

    pub const NONE: Self = Self {
        bytes: &[],
        widths: Widths::WIDEST,
        capacity: 0,
    };

    #[inline]
    pub fn read(reader: &mut Reader<'a>, widths: Widths, capacity: usize) -> Option<Self> {
        if widths.time == 0 || widths.total == 0 || !widths.fit_in(Widths::WIDEST) {
            return None;
        }
        let bytes = reader.bytes(capacity * widths.slot_len() + Self::PADDING)?;
        Some(Self {
            bytes,
            widths,
            capacity,
        })
    }

    pub fn widths(&self) -> Widths {
        self.widths
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    #[inline(always)]
    pub fn time(&self, index: usize) -> Millis {
        Millis(self.field(index, 0, self.widths.time) as i64)
    }

    #[inline(always)]
    pub fn total(&self, index: usize) -> u64 {
        // The top bit is never set by this module. Dropping it keeps sums of damaged totals in range.
        self.field(index, self.widths.time, self.widths.total) & (u64::MAX >> 1)
    }

    /// Starts to fetch a slot from memory, so that the waits for several can overlap.
    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        black_box(
            self.bytes
                .get(index.wrapping_mul(self.widths.slot_len()))
                .copied(),
        );
    }

    #[inline(always)]
    fn field(&self, index: usize, offset: usize, width: usize) -> u64 {
        let start = index
            .wrapping_mul(self.widths.slot_len())
            .wrapping_add(offset);
        let word = self.bytes[start..].first_chunk();
        let word = u64::from_le_bytes(*word.expect("slots are padded"));
        word & u64::MAX.wrapping_shr((width as u32).wrapping_mul(8).wrapping_neg())
    }
}

/// The first index in `from..to` that is not `before` the point sought, or `to`. It takes
/// O(log distance) probes, so a point near `from` costs the same in a log of any length. `stride`
/// is how near the point is expected to be.
#[inline(always)]
pub fn gallop(from: usize, to: usize, mut stride: usize, before: impl Fn(usize) -> bool) -> usize {
    let mut low = from;
    while low + stride <= to && before(low + stride - 1) {
        low += stride;
        stride *= 2;
    }
    // The point is one of `candidates` from `low` on. No branch could predict which.
    let mut candidates = stride.min(to + 1 - low);
    while candidates > 1 {
        let half = candidates / 2;
        let middle = low.wrapping_add(half);
        low = select_unpredictable(before(middle.wrapping_sub(1)), middle, low);
        candidates -= half;
    }
    low
}
