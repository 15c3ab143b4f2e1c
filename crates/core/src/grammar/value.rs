//! Counts, durations, rates and fractions. Each reader takes the argument's name for its error.

use super::decimal::Decimal;
use super::invalid::Invalid;
use super::names::lowercase;
use crate::limiter::{DAY_MS, Length, MAX_COUNT, MAX_DURATION_MS, Rate, Scale};

const SECOND_US: u64 = 1_000_000;
const DAY_US: u64 = DAY_MS as u64 * 1000;
const MAX_MONTHS: u128 = 120;

const COUNT_FORM: &str = "use a whole number from 0 to 1e15, such as 100";
const DURATION_FORM: &str =
    "use seconds or a number with a unit, from 1ms to 10 years, such as 60, 250ms, 5m, 2h or 1d";
const RATE_FORM: &str = "use a number per second above 0 and up to 1e15, or count/duration, \
                         such as 10, 0.5, 100/m or 5/10s";
const AMBIGUOUS_M: &str = "M could mean minutes or months: use m or min, or mo with ALIGN";
const NEEDS_ALIGN: &str = "months and years vary in length, so they fit only a fixed window with ALIGN; \
     elsewhere use days, such as 30d";
const MONTHS_FORM: &str = "use a whole number of months up to 10 years, such as 1mo, 3mo or 1y";

#[derive(Clone, Copy)]
enum Unit {
    Micros(u64),
    Months(u64),
    MinutesOrMonths,
}

#[inline(always)]
pub fn count(name: &str, text: &[u8]) -> Result<u64, Invalid> {
    match Decimal::parse(text).map(|number| number.times(1)) {
        Some((count, true)) if count <= MAX_COUNT.into() => Ok(count as u64),
        _ => Err(Invalid::argument(name, text, COUNT_FORM)),
    }
}

/// A duration of at least a millisecond.
#[inline(always)]
pub fn duration_us(name: &str, text: &[u8]) -> Result<u64, Invalid> {
    let micros = quantity(text).and_then(|quantity| micros(quantity, 1000));
    micros.map_err(|advice| Invalid::argument(name, text, advice))
}

/// A duration of at least a millisecond, rounded up to whole ones.
#[inline(always)]
pub fn duration_ms(name: &str, text: &[u8]) -> Result<i64, Invalid> {
    duration_us(name, text).map(|micros| micros.div_ceil(1000) as i64)
}

/// A duration that may be zero.
pub fn elapsed_us(name: &str, text: &[u8]) -> Result<u64, Invalid> {
    let micros = quantity(text).and_then(|quantity| micros(quantity, 0));
    micros.map_err(|advice| Invalid::argument(name, text, advice))
}

/// A duration that may be zero, rounded down to whole milliseconds.
pub fn elapsed_ms(name: &str, text: &[u8]) -> Result<i64, Invalid> {
    elapsed_us(name, text).map(|micros| (micros / 1000) as i64)
}

/// The length of an aligned window: a duration, or calendar months.
pub fn aligned_length(name: &str, text: &[u8]) -> Result<Length, Invalid> {
    let Ok((number, Unit::Months(per_unit))) = quantity(text) else {
        return duration_ms(name, text).map(Length::Millis);
    };
    match number.times(per_unit) {
        (months @ 1..=MAX_MONTHS, true) => Ok(Length::Months(months as i64)),
        _ => Err(Invalid::argument(name, text, MONTHS_FORM)),
    }
}

#[inline(always)]
pub fn rate(name: &str, text: &[u8]) -> Result<Rate, Invalid> {
    read_rate(text).map_err(|advice| Invalid::argument(name, text, advice))
}

/// A fraction from 0 to 1, in the parts that a scale is kept in.
pub fn basis_points(name: &str, text: &[u8]) -> Result<u64, Invalid> {
    match Decimal::parse(text).map(|number| number.times(Scale::FULL)) {
        Some((parts, _)) if parts <= Scale::FULL.into() => Ok(parts as u64),
        _ => Err(Invalid::argument(
            name,
            text,
            "use a fraction from 0 to 1, such as 0.25",
        )),
    }
}

pub fn is_unit(word: &[u8]) -> bool {
    unit(word).is_some()
}

#[inline(always)]
fn read_rate(text: &[u8]) -> Result<Rate, &'static str> {
    let (count, rest) = Decimal::read(text).ok_or(RATE_FORM)?;
    let period_us = match rest.trim_ascii() {
        [] => SECOND_US,
        [b'/', period @ ..] => {
            let period = period.trim_ascii_start();
            let period = match period.first() {
                Some(letter) if letter.is_ascii_alphabetic() => {
                    unit(period).map(|unit| (Decimal::ONE, unit))
                }
                _ => quantity(period).ok(),
            };
            micros(period.ok_or(RATE_FORM)?, 1000)?
        }
        _ => return Err(RATE_FORM),
    };
    let (top, bottom) = count.fraction();
    if top == 0 || top > bottom.saturating_mul(MAX_COUNT.into()) {
        return Err(RATE_FORM);
    }
    Ok(Rate::from_decimal(top, bottom, period_us))
}

#[inline(always)]
fn quantity(text: &[u8]) -> Result<(Decimal, Unit), &'static str> {
    let (number, rest) = Decimal::read(text).ok_or(DURATION_FORM)?;
    match rest.trim_ascii() {
        [] => Ok((number, Unit::Micros(SECOND_US))),
        word => Ok((number, unit(word).ok_or(DURATION_FORM)?)),
    }
}

/// To the nearest microsecond, which forgives a float's noise: 0.30000000000000004 is 300 ms.
#[inline(always)]
fn micros((number, unit): (Decimal, Unit), least_us: u64) -> Result<u64, &'static str> {
    let (micros, _) = match unit {
        Unit::Micros(per_unit) => number.times(per_unit),
        Unit::Months(_) => return Err(NEEDS_ALIGN),
        Unit::MinutesOrMonths => return Err(AMBIGUOUS_M),
    };
    let in_range = (least_us.into()..=MAX_DURATION_MS as u128 * 1000).contains(&micros);
    in_range.then_some(micros as u64).ok_or(DURATION_FORM)
}

#[inline(always)]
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
