//! The words of a sliding rule.

use super::log::{Log, Slide};
use crate::grammar::syntax::{ArgKind, ArgSpec, BANS, COST, KEY, LIMIT, SHADOW, WINDOW, option};
use crate::grammar::{Invalid, Options};
use crate::units::Millis;

const BUCKETS: ArgSpec = option(c"BUCKETS", c"buckets", ArgKind::Integer).such_as("60");

pub const SYNTAX: &[ArgSpec] = &[KEY, LIMIT, WINDOW, COST, BUCKETS, BANS, SHADOW];

pub fn parse(
    limit: &[u8],
    window: Option<&[u8]>,
    options: &Options,
) -> Result<(u64, Slide), Invalid> {
    let (limit, length) = options.reading.quota(limit, window, false)?;
    let window = length.nominal();
    let implied = (limit > Log::RESOLUTION).then_some(Log::RESOLUTION);
    let buckets = options.count_up_to(&BUCKETS, Log::RESOLUTION)?.or(implied);
    let slot = buckets.map_or(Millis(1), |buckets| Slide::slot_for(window, buckets));
    Ok((limit, Slide { window, slot }))
}
