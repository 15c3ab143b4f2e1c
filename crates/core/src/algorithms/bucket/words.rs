//! The words of a token or leaky rule.

use super::flow::{Flow, Style};
use crate::grammar::syntax::{ArgKind, ArgSpec, BANS, COST, KEY, SHADOW, arg, option};
use crate::grammar::{Invalid, Options};

const CAPACITY: ArgSpec = arg(c"capacity", ArgKind::Integer);
const RATE: ArgSpec = arg(c"rate", ArgKind::Text);
const MAXWAIT: ArgSpec = option(c"MAXWAIT", c"max-wait", ArgKind::Text).such_as("2s");
const WARMUP: ArgSpec = option(c"WARMUP", c"warm-up", ArgKind::Text).such_as("10s");

pub const SYNTAX: &[ArgSpec] = &[KEY, CAPACITY, RATE, COST, MAXWAIT, WARMUP, BANS, SHADOW];

pub fn parse(
    style: Style,
    capacity: &[u8],
    rate: &[u8],
    options: &Options,
) -> Result<(u64, Flow), Invalid> {
    let reading = options.reading;
    let capacity = reading.count("capacity", capacity)?;
    let max_wait = options
        .get(&MAXWAIT)
        .map(|wait| reading.elapsed("MAXWAIT", wait));
    let flow = Flow {
        style,
        rate: reading.rate("rate", rate)?,
        max_wait: max_wait.transpose()?,
        warm_up: options.duration(&WARMUP)?,
    };
    Ok((capacity, flow))
}
