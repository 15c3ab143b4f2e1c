//! The words of a breaker rule.

use crate::grammar::syntax::{ArgKind, ArgSpec, SHADOW, WINDOW, arg, option};
use crate::grammar::{Invalid, Options, value};
use crate::units::Millis;

const THRESHOLD: ArgSpec = arg(c"threshold", ArgKind::Text);
const MINCALLS: ArgSpec = option(c"MINCALLS", c"n", ArgKind::Integer).such_as("20");
const SLOW: ArgSpec = option(c"SLOW", c"duration", ArgKind::Text).such_as("2s");
const OPEN: ArgSpec = option(c"OPEN", c"duration", ArgKind::Text).such_as("30s");
const PROBES: ArgSpec = option(c"PROBES", c"n", ArgKind::Integer).such_as("3");

pub const SYNTAX: &[ArgSpec] = &[THRESHOLD, WINDOW, MINCALLS, SLOW, OPEN, PROBES, SHADOW];

/// When a breaker opens, and how it closes again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trip {
    pub threshold: Threshold,
    pub window: Millis,
    pub min_calls: u64,
    pub slow: Option<Millis>,
    pub open: Millis,
    pub probes: u64,
    /// A rehearsal has a breaker of its own, since its threshold must not open the real one.
    pub is_shadow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threshold {
    Failures(u64),
    BasisPoints(u64),
}

impl Trip {
    pub const MAX_CALLS: u64 = 1_000_000_000;
    pub const MAX_PROBES: u64 = 1000;
}

pub fn parse(threshold: &[u8], window: &[u8], options: &Options) -> Result<Trip, Invalid> {
    let threshold = match value::percentage("threshold", threshold) {
        Some(share) => Threshold::BasisPoints(share?),
        None => match options.reading.count("threshold", threshold) {
            Ok(failures @ 1..=Trip::MAX_CALLS) => Threshold::Failures(failures),
            _ => {
                let advice = "use a number of failures from 1 to 1e9 or a share, such as 5 or 50%";
                return Err(Invalid::argument("threshold", threshold, advice));
            }
        },
    };
    let usual_min_calls = match threshold {
        Threshold::Failures(_) => 1,
        Threshold::BasisPoints(_) => 20,
    };
    Ok(Trip {
        threshold,
        window: options.reading.duration("window", window)?,
        min_calls: options
            .count_up_to(&MINCALLS, Trip::MAX_CALLS)?
            .unwrap_or(usual_min_calls),
        slow: options.duration(&SLOW)?,
        open: options.duration(&OPEN)?.unwrap_or(Millis(30_000)),
        probes: options.count_up_to(&PROBES, Trip::MAX_PROBES)?.unwrap_or(1),
        is_shadow: options.has(&SHADOW),
    })
}
