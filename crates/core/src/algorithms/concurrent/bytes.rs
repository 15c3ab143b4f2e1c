//! The bytes of a concurrency limit: a header, and an array of slots.

use super::leases::Leases;
use super::slots::{SLOT_LEN, Slot, Slots};
use crate::bytes::{Array, Fields, Output, Reader};
use crate::units::MAX_COUNT;

const INDEX: usize = 2;
const UNITS: usize = 7;

/// More than a rewrite of the most seconds makes.
const MAX_CAPACITY: usize = Leases::MAX_SECONDS * 3 / 2;

pub fn read<'a>(reader: &mut Reader, arrays: &mut Reader<'a>) -> Option<Leases<'a>> {
    let (generation, clock) = (reader.uint(8)?, reader.steady_clock()?);
    let held = reader.uint(UNITS).filter(|&held| held <= MAX_COUNT)?;
    let mut index = || reader.uint(INDEX).map(|index| index as usize);
    let (seconds, in_use, capacity) = (index()?, index()?..index()?, index()?);
    if in_use.start > in_use.end || in_use.end > capacity || capacity > MAX_CAPACITY {
        return None;
    }
    let stored = arrays.bytes(capacity * SLOT_LEN)?;
    let slots = Slots {
        stored,
        in_use,
        ..Slots::default()
    };
    Some(Leases {
        generation,
        clock,
        held,
        seconds,
        slots,
    })
}

pub fn write<'a>(leases: &Leases<'a>, out: &mut Output) -> Array<'a> {
    let slots = &leases.slots;
    let is_mostly_empty = slots.capacity() > 4 * leases.seconds + 16;
    let (array, seconds, in_use) =
        if slots.unplaced.is_some() || is_mostly_empty || slots.capacity() == 0 {
            rewrite(slots, out)
        } else {
            (patch(slots, out), leases.seconds, slots.in_use.clone())
        };
    let header = Fields::new()
        .uint(8, leases.generation)
        .steady_clock(leases.clock)
        .uint(UNITS, leases.held);
    let indexes = [seconds, in_use.start, in_use.end, array.len / SLOT_LEN];
    let header = indexes
        .into_iter()
        .fold(header, |header, index| header.uint(INDEX, index as u64));
    header.append_to(&mut out.bytes);
    array
}

fn patch<'a>(slots: &Slots<'a>, out: &mut Output) -> Array<'a> {
    let mut array = out.patched(slots.stored);
    for run in slots.changed.chunk_by(|one, next| one.0 + 1 == next.0) {
        let start = out.slots.len();
        run.iter()
            .for_each(|(_, slot)| slot.append_to(&mut out.slots));
        out.patch(&mut array, run[0].0 * SLOT_LEN, start);
    }
    array
}

/// Leaves a hole after every fourth slot, and more at the end, where most new seconds go.
fn rewrite(slots: &Slots, out: &mut Output) -> (Array<'static>, usize, std::ops::Range<usize>) {
    let mut held: Vec<_> = slots.held().take(Leases::MAX_SECONDS).collect();
    if let Some(slot) = slots.unplaced {
        held.insert(held.partition_point(|other| other.end < slot.end), slot);
    }
    let start = out.slots.len();
    for (index, &slot) in held.iter().enumerate() {
        slot.append_to(&mut out.slots);
        if index % 4 == 3 {
            Slot { units: 0, ..slot }.append_to(&mut out.slots);
        }
    }
    let end = (out.slots.len() - start) / SLOT_LEN;
    out.slots.resize(start + (end + end / 8 + 1) * SLOT_LEN, 0);
    (out.whole(start), held.len(), 0..end)
}
