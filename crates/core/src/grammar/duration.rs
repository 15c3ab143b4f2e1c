//! Lengths of time as people and their tools write them.

use super::decimal::Decimal;
use super::names::lowercase;
use crate::units::{Length, Millis};

pub const SECOND_US: u64 = 1_000_000;
pub const DAY_US: u64 = Millis::DAY.0 as u64 * 1000;

pub const DURATION_FORM: &str =
    "use seconds or a number with a unit, from 1ms to 10 years, such as 60, 250ms, 5m, 2h or 1d";
const AMBIGUOUS_M: &str = "M could mean minutes or months: use m or min, or mo with ALIGN";
const MONTHS_FORM: &str = "use a whole number of months up to 10 years, such as 1mo, 3mo or 1y";

/// A duration as typed, before its range is checked.
#[derive(Clone, Copy)]
pub enum Typed {
    /// A number of seconds with no unit, in microseconds.
    Bare(u128),
    Micros(u128),
    Months(i64),
}

#[derive(Clone, Copy)]
enum Unit {
    Micros(u64),
    Months(u64),
    MinutesOrMonths,
}

/// To the nearest microsecond, which forgives a float's noise: 0.30000000000000004 is 300 ms.
pub fn read(text: &[u8]) -> Result<Typed, &'static str> {
    let Some((number, rest)) = Decimal::read(text) else {
        return compound(text);
    };
    match rest.trim_ascii() {
        [] => Ok(Typed::Bare(number.times(SECOND_US).0)),
        word => unit(word).map_or_else(|| compound(text), |unit| in_unit(number, unit)),
    }
}

/// The period of a rate, where a unit may stand alone.
pub fn read_period(text: &[u8]) -> Result<Typed, &'static str> {
    unit(text.trim_ascii()).map_or_else(|| read(text), |unit| in_unit(Decimal::ONE, unit))
}

pub fn is_unit(word: &[u8]) -> bool {
    unit(word).is_some()
}

fn in_unit(number: Decimal, unit: Unit) -> Result<Typed, &'static str> {
    match unit {
        Unit::Micros(per_unit) => Ok(Typed::Micros(number.times(per_unit).0)),
        Unit::Months(per_unit) => match number.times(per_unit) {
            (count, true) => months(count),
            _ => Err(MONTHS_FORM),
        },
        Unit::MinutesOrMonths => Err(AMBIGUOUS_M),
    }
}

fn months(count: u128) -> Result<Typed, &'static str> {
    let in_range = (1..=Length::MAX_MONTHS as u128).contains(&count);
    in_range
        .then_some(Typed::Months(count as i64))
        .ok_or(MONTHS_FORM)
}

/// `1h30m`, `1m0s` or ISO 8601's `PT1M`.
#[cold]
fn compound(text: &[u8]) -> Result<Typed, &'static str> {
    const MAX_LEN: usize = 64;
    let mut buffer = [0; MAX_LEN];
    let text = lowercase(text.trim_ascii(), &mut buffer).and_then(|text| str::from_utf8(text).ok());
    let span = text.and_then(|text| text.parse::<jiff::Span>().ok());
    let span = span
        .filter(|span| !span.is_negative())
        .ok_or(DURATION_FORM)?;
    let rest = span.years(0).months(0);
    match 12 * span.get_years() as u128 + span.get_months() as u128 {
        0 => {
            let length = rest.to_duration(jiff::SpanRelativeTo::days_are_24_hours());
            length
                .map(|length| Typed::Micros(length.as_micros() as u128))
                .or(Err(DURATION_FORM))
        }
        count if rest.is_zero() => months(count),
        _ => Err(MONTHS_FORM),
    }
}

fn unit(word: &[u8]) -> Option<Unit> {
    if word == b"M" {
        return Some(Unit::MinutesOrMonths);
    }
    Some(match lowercase(word, &mut [0; 12])? {
        b"us" | b"usec" | b"usecs" | b"microsecond" | b"microseconds" => Unit::Micros(1),
        b"ms" | b"msec" | b"msecs" | b"millis" | b"millisecond" | b"milliseconds" => {
            Unit::Micros(1000)
        }
        b"s" | b"sec" | b"secs" | b"second" | b"seconds" => Unit::Micros(SECOND_US),
        b"m" | b"min" | b"mins" | b"minute" | b"minutes" => Unit::Micros(60 * SECOND_US),
        b"h" | b"hr" | b"hrs" | b"hour" | b"hours" => Unit::Micros(3600 * SECOND_US),
        b"d" | b"day" | b"days" => Unit::Micros(DAY_US),
        b"w" | b"wk" | b"wks" | b"week" | b"weeks" => Unit::Micros(7 * DAY_US),
        b"mo" | b"mos" | b"mon" | b"month" | b"months" => Unit::Months(1),
        b"y" | b"yr" | b"yrs" | b"year" | b"years" => Unit::Months(12),
        _ => return None,
    })
}
