//! A sliding log's bytes: a header, and an array of slots with some free ones at the end.
//!
//! A call fills the next free slot, so it changes and replicates a few bytes however long the log
//! is. When the slots run out, the log is written anew without its expired entries. The free slots
//! are a share of the live ones, which makes that O(1) per call, amortised.

use super::log::{Log, LogHeader, Slide};
use super::slots::{Slots, Widths};
use crate::algorithms::meter::Meter;
use crate::bytes::{Array, Fields, MAGIC, Output, Reader, SHORT_LEN};
use crate::units::{Millis, Moment, Now};

const INDEX: usize = 2;

/// Free slots in even the shortest log.
const MIN_SPARE: usize = 4;

/// Far outside any clock, and far inside what an `i64` can add to.
const MAX_EPOCH_MS: u64 = 1 << 50;

/// A value with more bytes of slots than this is replicated in patches.
const SHORT_ARRAY_LEN: usize = SHORT_LEN - 37;

/// What a header says of its slots.
pub struct Layout {
    header: LogHeader,
    capacity: usize,
    widths: Widths,
}

/// How a log shares its value.
#[derive(Clone, Copy)]
pub struct Room {
    /// The most bytes that its slots may take.
    pub max_len: usize,
    /// Other books have arrays too, which a change of this one's length would move.
    pub has_neighbours: bool,
}

impl Room {
    pub const ALONE: Self = Self {
        max_len: usize::MAX,
        has_neighbours: false,
    };
}

#[inline(always)]
pub fn read_header(reader: &mut Reader) -> Option<Layout> {
    let header = LogHeader {
        window: reader.positive_duration()?,
        epoch: Moment(
            reader
                .uint(8)
                .filter(|&epoch| (epoch as i64).unsigned_abs() < MAX_EPOCH_MS)? as i64,
        ),
        first: reader.uint(INDEX)? as usize,
        end: reader.uint(INDEX)? as usize,
    };
    let capacity = reader.uint(INDEX)? as usize;
    let widths = usize::from(reader.byte()?);
    let widths = Widths {
        time: widths >> 4,
        total: widths & 0xf,
    };
    Some(Layout {
        header,
        capacity,
        widths,
    })
}

#[inline(always)]
pub fn read_slots<'a>(
    Layout {
        header,
        capacity,
        widths,
    }: Layout,
    arrays: &mut Reader<'a>,
) -> Option<Log<'a>> {
    if header.first >= header.end || header.end > capacity {
        return None;
    }
    Some(Log::from_stored(
        header,
        Slots::read(arrays, widths, capacity)?,
    ))
}

pub fn read<'a>(reader: &mut Reader, arrays: &mut Reader<'a>) -> Option<Log<'a>> {
    let (slot, layout) = (reader.duration()?, read_header(reader)?);
    let window = layout.header.window;
    let mut log = match layout.capacity {
        0 => Log::new(Slide { window, slot }),
        _ => read_slots(layout, arrays)?,
    };
    log.slot = slot;
    Some(log)
}

/// A blank log has no slots.
pub fn write_blank(log: &Log, out: &mut Vec<u8>) {
    Fields::new().duration(log.slot).append_to(out);
    write_header(
        LogHeader {
            window: log.header.window,
            ..LogHeader::default()
        },
        0,
        Widths::WIDEST,
        out,
    );
}

pub fn write<'a>(log: &Log<'a>, room: Room, now: Now, out: &mut Output) -> Array<'a> {
    Fields::new().duration(log.slot).append_to(&mut out.bytes);
    write_brief(log, room, now, out)
}

/// Writes the header and the slots of a log that is not blank.
#[inline(always)]
pub fn write_brief<'a>(log: &Log<'a>, room: Room, now: Now, out: &mut Output) -> Array<'a> {
    if !fits_in_place(log, room) {
        return rewrite(*log, room, now, out);
    }
    let (widths, changed) = (log.slots.widths(), log.changed_slots());
    write_header(
        header_to_store(log),
        log.slots.capacity(),
        widths,
        &mut out.bytes,
    );
    let (mut array, start) = (out.patched(log.slots.bytes()), out.slots.len());
    for entry in log.changed_entries() {
        write_slot(
            entry.time - log.header.epoch,
            entry.total,
            widths,
            &mut out.slots,
        );
    }
    let freed = log.header.end.saturating_sub(changed.end);
    out.slots
        .resize(out.slots.len() + freed * widths.slot_len(), 0);
    if out.slots.len() > start {
        // The signature lands in the time of the next free slot, which nothing reads.
        array.is_signed = array.len > SHORT_ARRAY_LEN && widths.time >= MAGIC.len();
        if array.is_signed {
            out.slots.extend_from_slice(MAGIC);
        }
        out.patch(&mut array, changed.start * widths.slot_len(), start);
    }
    array
}

#[inline(always)]
fn fits_in_place(log: &Log, room: Room) -> bool {
    let (capacity, end) = (log.slots.capacity(), log.changed_slots().end);
    let newest = log.newest();
    let needed = Widths::holding((newest.time - log.header.epoch).0 as u64, newest.total);
    let live = end - log.header.first;
    log.header.end > 0
        && live > 0
        && end <= capacity
        && capacity <= roomiest(live, room)
        && needed.fit_in(log.slots.widths())
        && log.slots.bytes().len() <= room.max_len
}

/// Past this capacity, a log is mostly empty.
#[inline]
fn roomiest(live: usize, room: Room) -> usize {
    4 * live + if room.has_neighbours { 256 } else { 16 }
}

#[inline(always)]
fn header_to_store(log: &Log) -> LogHeader {
    let exact = LogHeader {
        end: log.changed_slots().end,
        ..log.header
    };
    let stored = log.stored;
    let still_serves = (stored.window, stored.epoch) == (exact.window, exact.epoch)
        && exact.first < stored.first + Log::MAX_LAG
        && (stored.end..stored.end + Log::MAX_LAG).contains(&exact.end);
    if still_serves { stored } else { exact }
}

#[inline(never)]
fn rewrite(log: Log, room: Room, now: Now, out: &mut Output) -> Array<'static> {
    let window = log.header.window;
    let epoch = now.ms - window;
    // Room for another window of time and several more of usage.
    let mut widths = Widths::holding(2 * window.0 as u64, (4 * log.used()).max(0x100));
    let entries = log.changed_slots().end - log.header.first;
    if (entries + entries / 2 + MIN_SPARE) * widths.slot_len() > SHORT_ARRAY_LEN
        || room.has_neighbours
    {
        widths.time = widths.time.max(MAGIC.len());
    }
    let max_slots = (room.max_len - Slots::PADDING) / widths.slot_len();
    let max_live = Log::MAX_ENTRIES.min(max_slots - max_slots / 8 - 1);

    // Dropping the oldest entries is exact only for a limit that is known to fit in those left.
    let mut slot = log.slot;
    if entries > max_live && (max_live < Log::MAX_ENTRIES || slot == Millis::ZERO) {
        slot = slot.max(Slide::slot_for(window, max_live as u64 - 1));
    }
    let start = out.slots.len();
    log.for_each_live(slot, |entry| {
        let total = entry.total.saturating_sub(log.expired_total());
        write_slot(entry.time - epoch, total, widths, &mut out.slots);
    });
    let written = (out.slots.len() - start) / widths.slot_len();
    let live = written.min(max_live);
    out.slots
        .drain(start..start + (written - live) * widths.slot_len());

    let capacity =
        capacity_for(live, log.slots.capacity(), room, out.next_rewrite()).min(max_slots);
    out.slots
        .resize(start + capacity * widths.slot_len() + Slots::PADDING, 0);
    let header = LogHeader {
        window,
        epoch,
        first: 0,
        end: live,
    };
    write_header(header, capacity, widths, &mut out.bytes);
    out.whole(start)
}

fn capacity_for(live: usize, old: usize, room: Room, turn: usize) -> usize {
    let with_spare_eighths = |eighths: usize| live + live * eighths / 8 + MIN_SPARE;
    // An unchanged capacity spares the server a reallocation.
    let most = if room.has_neighbours {
        with_spare_eighths(4).max(256)
    } else {
        with_spare_eighths(4)
    };
    if (with_spare_eighths(2)..=most).contains(&old) {
        return old;
    }
    // Logs that the same calls fill get different capacities, so no one call rewrites them all.
    with_spare_eighths(3)
        + if live < 32 {
            0
        } else {
            live * (turn % 67) / 67 / 8
        }
}

#[inline(always)]
fn write_header(header: LogHeader, capacity: usize, widths: Widths, out: &mut Vec<u8>) {
    Fields::new()
        .duration(header.window)
        .uint(8, header.epoch.0 as u64)
        .uint(INDEX, header.first as u64)
        .uint(INDEX, header.end as u64)
        .uint(INDEX, capacity as u64)
        .byte((widths.time << 4 | widths.total) as u8)
        .append_to(out);
}

#[inline(always)]
fn write_slot(time: Millis, total: u64, widths: Widths, out: &mut Vec<u8>) {
    // Whole words are single stores, where a copy of the slot's own length would be a call.
    let len = out.len() + widths.slot_len();
    let time = time.0 as u64 & u64::MAX >> (64 - 8 * widths.time);
    out.extend_from_slice(
        &(u128::from(total) << (8 * widths.time) | u128::from(time)).to_le_bytes(),
    );
    out.truncate(len);
}
