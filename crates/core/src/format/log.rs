//! A sliding log: a header, then slots with some free ones at the end.
//!
//! A call fills the next free slot, so it changes and replicates a few bytes however long the log
//! is. When the slots run out, the log is written anew without its expired entries. The free slots
//! are a share of the live ones, which makes that O(1) per call, amortised.

use super::Edit;
use super::fields::{Reader, Writer};
use crate::limiter::{Log, LogHeader, MAX_DURATION_MS, Meter, Now, Slots, Widths};

const WINDOW: usize = 5;
const INDEX: usize = 2;
const HEADER_LEN: usize = WINDOW + 8 + 3 * INDEX + 1;

/// Free slots in even the shortest log.
const MIN_SPARE: usize = 4;

/// Far outside any clock, and far inside what an `i64` can add to.
const MAX_EPOCH_MS: u64 = 1 << 50;

#[inline(always)]
pub fn read<'a>(reader: &mut Reader<'a>) -> Option<Log<'a>> {
    let header = LogHeader {
        window_ms: reader.uint(WINDOW)? as i64,
        epoch_ms: reader.uint(8)? as i64,
        first: reader.uint(INDEX)? as usize,
        end: reader.uint(INDEX)? as usize,
    };
    let capacity = reader.uint(INDEX)? as usize;
    let widths = reader.uint(1)? as usize;
    let widths = Widths {
        time: widths >> 4,
        total: widths & 0xf,
    };
    let slots = Slots::new(std::mem::take(&mut reader.0), widths, capacity)?;
    let valid = (1..=MAX_DURATION_MS).contains(&header.window_ms)
        && header.epoch_ms.unsigned_abs() < MAX_EPOCH_MS
        && header.first < header.end
        && header.end <= capacity;
    valid.then(|| Log::from_stored(header, slots))
}

/// Finishes the value that `out[start..]` begins, as a patch to `stored` where that is possible.
#[inline(always)]
pub fn write(log: &Log, stored: &[u8], now: Now, start: usize, out: &mut Vec<u8>) -> Edit {
    let head_len = out.len() - start + HEADER_LEN;
    if stored.len() != head_len + log.slots.byte_len() || !fits_in_place(log) {
        rewrite(log, now, out);
        return Edit::Replace(start..out.len());
    }
    let (widths, changed) = (log.slots.widths(), log.changed_slots());
    write_header(header_to_store(log), log.slots.capacity(), widths, out);
    if out[start..] == stored[..head_len] {
        out.truncate(start);
    }
    let slots_start = out.len();
    for entry in log.changed_entries() {
        write_slot(
            entry.time_ms - log.header.epoch_ms,
            entry.total,
            widths,
            out,
        );
    }
    let freed = log.header.end.saturating_sub(changed.end);
    out.resize(out.len() + freed * widths.slot_len(), 0);
    Edit::Patch {
        head: start..slots_start,
        slots: slots_start..out.len(),
        slots_offset: head_len + changed.start * widths.slot_len(),
    }
}

#[inline(always)]
fn fits_in_place(log: &Log) -> bool {
    let (capacity, end) = (log.slots.capacity(), log.changed_slots().end);
    let newest = log.newest();
    let needed = Widths::holding((newest.time_ms - log.header.epoch_ms) as u64, newest.total);
    let live = end - log.header.first;
    let is_mostly_empty = capacity > 4 * live + 16;
    live > 0 && end <= capacity && needed.fit_in(log.slots.widths()) && !is_mostly_empty
}

#[inline(always)]
fn header_to_store(log: &Log) -> LogHeader {
    let exact = LogHeader {
        end: log.changed_slots().end,
        ..log.header
    };
    let stored = log.stored;
    let still_serves = (stored.window_ms, stored.epoch_ms) == (exact.window_ms, exact.epoch_ms)
        && exact.first < stored.first + Log::MAX_LAG
        && (stored.end..stored.end + Log::MAX_LAG).contains(&exact.end);
    if still_serves { stored } else { exact }
}

fn rewrite(log: &Log, now: Now, out: &mut Vec<u8>) {
    let window_ms = log.header.window_ms;
    let epoch_ms = now.ms - window_ms;
    // Room for another window of time and several more of usage.
    let widths = Widths::holding(2 * window_ms as u64, (4 * log.used()).max(0x100));
    let slots_start = out.len() + HEADER_LEN;
    out.resize(slots_start, 0);
    log.for_each_live(|entry| {
        let total = entry.total.saturating_sub(log.expired_total());
        write_slot(entry.time_ms - epoch_ms, total, widths, out);
    });
    let written = (out.len() - slots_start) / widths.slot_len();
    let live = written.min(Log::MAX_ENTRIES);
    out.drain(slots_start..slots_start + (written - live) * widths.slot_len());

    // An unchanged capacity spares the server a reallocation.
    let with_spare_eighths = |eighths: usize| live + live * eighths / 8 + MIN_SPARE;
    let mut capacity = log.slots.capacity();
    if !(with_spare_eighths(2)..=with_spare_eighths(4)).contains(&capacity) {
        capacity = with_spare_eighths(3);
    }
    let value_end = slots_start + capacity * widths.slot_len() + Slots::PADDING;
    out.resize(value_end, 0);

    // Only now is the header known.
    let header = LogHeader {
        window_ms,
        epoch_ms,
        first: 0,
        end: live,
    };
    write_header(header, capacity, widths, out);
    out.copy_within(value_end.., slots_start - HEADER_LEN);
    out.truncate(value_end);
}

#[inline(always)]
fn write_header(header: LogHeader, capacity: usize, widths: Widths, out: &mut Vec<u8>) {
    out.uint(WINDOW, header.window_ms as u64);
    out.uint(8, header.epoch_ms as u64);
    for index in [header.first, header.end, capacity] {
        out.uint(INDEX, index as u64);
    }
    out.push((widths.time << 4 | widths.total) as u8);
}

#[inline(always)]
fn write_slot(time_ms: i64, total: u64, widths: Widths, out: &mut Vec<u8>) {
    out.uint(widths.time, time_ms as u64);
    out.uint(widths.total, total);
}
