//! The words of a fixed rule.

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::calendar::Grid;
use super::period::Period;
use super::zone::{self, ZoneName};
use crate::grammar::syntax::{
    ArgKind, ArgSpec, BANS, COST, KEY, LIMIT, SHADOW, WINDOW, arg, keyword, option, optional,
};
use crate::grammar::{Invalid, Options};

const ALIGN: ArgSpec = keyword(c"ALIGN", arg(c"align", ArgKind::Flag));
const TZ: ArgSpec = option(c"TZ", c"zone", ArgKind::Text).such_as("Europe/Berlin");
const FROM: ArgSpec = option(c"FROM", c"date", ArgKind::Text).such_as("2026-03-17");
const ALIGNMENT: ArgSpec = optional(arg(c"alignment", ArgKind::Block(&[ALIGN, TZ, FROM])));

pub const SYNTAX: &[ArgSpec] = &[KEY, LIMIT, WINDOW, COST, ALIGNMENT, BANS, SHADOW];

pub fn parse(
    limit: &[u8],
    window: Option<&[u8]>,
    options: &Options,
) -> Result<(u64, Period), Invalid> {
    let aligned = options.has(&ALIGN);
    let (limit, length) = options.reading.quota(limit, window, aligned)?;
    if !aligned {
        return Ok((limit, Period::from_first_call(length.nominal())));
    }
    let grid = match options.get(&FROM) {
        Some(typed) => Grid {
            length,
            origin: date(typed)?,
        },
        None => Grid::default_for(length),
    };
    let (name, zone) = options
        .get(&TZ)
        .map_or(Ok((ZoneName::UTC, TimeZone::UTC)), zone::read)?;
    Ok((limit, Period::aligned(grid, name, zone)))
}

/// Only with the year first: 03/04/2026 is another day in another country.
fn date(typed: &[u8]) -> Result<Date, Invalid> {
    let text = typed.trim_ascii();
    let forms = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y%m%d",
        "%Y-%m-%dT00:00:00",
    ];
    let mut dates = forms
        .into_iter()
        .filter_map(|form| Date::strptime(form, text).ok());
    let advice = "use a date with the year first, such as 2026-03-17";
    dates
        .find(|date| Grid::YEARS.contains(&date.year()))
        .ok_or_else(|| Invalid::argument("FROM", typed, advice))
}
