//! A breaker's bytes.

use super::circuit::{Breaker, Circuit};
use super::results::{Part, Results};
use super::words::{Threshold, Trip};
use crate::bytes::{Fields, Reader, flag};
use crate::units::Millis;

const IS_SHARE: u8 = 0x01;
const IS_SHADOW: u8 = 0x02;
const IS_TRIPPED: u8 = 0x04;

pub fn read(reader: &mut Reader) -> Option<Breaker> {
    let flags = reader.byte()?;
    let threshold = if flags & IS_SHARE != 0 {
        Threshold::BasisPoints
    } else {
        Threshold::Failures
    };
    let trip = Trip {
        threshold: threshold(
            reader
                .uint(4)
                .filter(|&number| flags & IS_SHARE == 0 || number <= 10_000)?,
        ),
        window: reader.positive_duration()?,
        min_calls: reader.uint(4)?,
        slow: Some(reader.duration()?).filter(|&slow| slow > Millis::ZERO),
        open: reader.duration()?,
        probes: reader.uint(2)?,
        is_shadow: flags & IS_SHADOW != 0,
    };
    let (generation, clock, needed_until) =
        (reader.uint(8)?, reader.steady_clock()?, reader.moment()?);
    let circuit = if flags & IS_TRIPPED != 0 {
        read_tripped(reader)?
    } else {
        read_closed(reader)?
    };
    Some(Breaker {
        trip,
        generation,
        clock,
        needed_until,
        circuit,
    })
}

fn read_tripped(reader: &mut Reader) -> Option<Circuit> {
    let (probing_from, successes) = (
        reader.moment()?,
        reader.uint(2).filter(|&count| count <= Trip::MAX_PROBES)?,
    );
    let probes = std::iter::from_fn(|| reader.moment())
        .take(Trip::MAX_PROBES as usize)
        .collect();
    Some(Circuit::Tripped {
        probing_from,
        successes,
        probes,
    })
}

fn read_closed(reader: &mut Reader) -> Option<Circuit> {
    let mut results = Results::default();
    while !reader.rest.is_empty() {
        let (last, calls, failures) = (
            reader.moment()?,
            reader.uint(4)? as u32,
            reader.uint(4)? as u32,
        );
        results
            .0
            .try_push(Part {
                last,
                calls,
                failures,
            })
            .ok()?;
    }
    Some(Circuit::Closed(results))
}

pub fn write(breaker: &Breaker, out: &mut Vec<u8>) {
    let trip = breaker.trip;
    let (Threshold::Failures(threshold) | Threshold::BasisPoints(threshold)) = trip.threshold;
    let flags = flag(
        IS_SHARE,
        matches!(trip.threshold, Threshold::BasisPoints(_)),
    ) | flag(IS_SHADOW, trip.is_shadow)
        | flag(
            IS_TRIPPED,
            matches!(breaker.circuit, Circuit::Tripped { .. }),
        );
    Fields::new()
        .byte(flags)
        .uint(4, threshold)
        .duration(trip.window)
        .uint(4, trip.min_calls)
        .duration(trip.slow.unwrap_or_default())
        .duration(trip.open)
        .uint(2, trip.probes)
        .uint(8, breaker.generation)
        .steady_clock(breaker.clock)
        .moment(breaker.needed_until)
        .append_to(out);
    match &breaker.circuit {
        Circuit::Closed(results) => {
            for part in &results.0 {
                Fields::new()
                    .moment(part.last)
                    .uint(4, part.calls.into())
                    .uint(4, part.failures.into())
                    .append_to(out);
            }
        }
        Circuit::Tripped {
            probing_from,
            successes,
            probes,
        } => {
            Fields::new()
                .moment(*probing_from)
                .uint(2, *successes)
                .append_to(out);
            probes
                .iter()
                .for_each(|&end| Fields::new().moment(end).append_to(out));
        }
    }
}
