//! Counts, durations, rates and fractions. Each reader takes the argument's name for its error.

use super::decimal::Decimal;
use super::duration::{self, DAY_US, DURATION_FORM, SECOND_US, Typed};
use super::invalid::Invalid;
use super::words::is;
use crate::units::{Length, MAX_COUNT, Millis, Rate};

/// A fraction's parts.
pub const BASIS_POINTS: u64 = 10_000;

const COUNT_FORM: &str = "use a whole number from 0 to 1e15, such as 100";
const RATE_FORM: &str = "use a number per second above 0 and up to 1e15, or count/duration, \
                         such as 10, 0.5, 100/m or 5/10s";
const NEEDS_ALIGN: &str = "months and years vary in length, so they fit only a fixed window with ALIGN; \
     elsewhere use days, such as 30d";
const AMBIGUOUS_POINT: &str =
    "the point could be a decimal point or mark the thousands: write 10, or 10000 or 10k";
const NEEDS_UNIT: &str =
    "as seconds that is over 366 days, so it may be nanoseconds: add a unit, such as 250ms or 400d";

/// Whose text is being read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    /// A number that was probably meant otherwise is refused.
    #[default]
    Typed,
    /// Every number means what it says: an override that is already in a key must stay readable.
    Literal,
}

impl Reading {
    pub fn count(self, name: &str, text: &[u8]) -> Result<u64, Invalid> {
        let count =
            self.number(text, COUNT_FORM)
                .and_then(|(number, rest)| match number.times(1) {
                    (count, true) if count <= MAX_COUNT.into() && rest.is_empty() => {
                        Ok(count as u64)
                    }
                    _ => Err(COUNT_FORM),
                });
        count.map_err(|advice| Invalid::argument(name, text, advice))
    }

    /// At least a millisecond.
    pub fn duration_us(self, name: &str, text: &[u8]) -> Result<u64, Invalid> {
        let micros = duration::read(text).and_then(|typed| self.micros(typed, 1000));
        micros.map_err(|advice| Invalid::argument(name, text, advice))
    }

    /// At least a millisecond, rounded up to whole ones.
    pub fn duration(self, name: &str, text: &[u8]) -> Result<Millis, Invalid> {
        self.duration_us(name, text).map(rounded_up)
    }

    /// A duration that may be zero, rounded down to whole milliseconds.
    pub fn elapsed(self, name: &str, text: &[u8]) -> Result<Millis, Invalid> {
        let micros = duration::read(text).and_then(|typed| self.micros(typed, 0));
        let micros = micros.map_err(|advice| Invalid::argument(name, text, advice))?;
        Ok(Millis((micros / 1000) as i64))
    }

    pub fn rate(self, name: &str, text: &[u8]) -> Result<Rate, Invalid> {
        let read = || {
            let (count, rest) = self.number(text, RATE_FORM)?;
            let period_us = match rest {
                [] => SECOND_US,
                _ => self.micros(
                    period(rest).ok_or(RATE_FORM)?.map_err(as_rate_advice)?,
                    1000,
                )?,
            };
            let (top, bottom) = count.fraction();
            if top == 0 || top > bottom.saturating_mul(MAX_COUNT.into()) {
                return Err(RATE_FORM);
            }
            Ok(Rate::from_decimal(top, bottom, period_us))
        };
        read().map_err(|advice| Invalid::argument(name, text, advice))
    }

    /// A window's limit and length, from `100 1m` or from `100/minute` alone. Only an aligned
    /// window may be months long.
    pub fn quota(
        self,
        first: &[u8],
        second: Option<&[u8]>,
        aligned: bool,
    ) -> Result<(u64, Length), Invalid> {
        let (limit, window, typed) = match second {
            Some(window) => (first, window, duration::read(window)),
            None => {
                let rest = self
                    .number(first, COUNT_FORM)
                    .map_or(&[][..], |(_, rest)| rest);
                let limit = &first[..first.trim_ascii_end().len() - rest.len()];
                (limit, first, period(rest).unwrap_or(Err(DURATION_FORM)))
            }
        };
        let limit = self.count("limit", limit)?;
        let length = typed.and_then(|typed| match typed {
            Typed::Months(months) if aligned => Ok(Length::Months(months)),
            _ => self.micros(typed, 1000).map(rounded_up).map(Length::Exact),
        });
        Ok((
            limit,
            length.map_err(|advice| Invalid::argument("window", window, advice))?,
        ))
    }

    /// The number that `text` starts with, which may end in `k`, and the rest without its spaces.
    fn number<'a>(
        self,
        text: &'a [u8],
        form: &'static str,
    ) -> Result<(Decimal, &'a [u8]), &'static str> {
        let (mut number, mut rest) = Decimal::read(text).ok_or(form)?;
        if let [b'k' | b'K', after @ ..] = rest {
            number.exponent += 3;
            rest = after;
        } else if self == Self::Typed
            && let [b'1'..=b'9', more @ .., b'.', b'0', b'0', b'0'] =
                text[..text.len() - rest.len()].trim_ascii()
            && more.len() <= 2
        {
            return Err(AMBIGUOUS_POINT);
        }
        Ok((number, rest.trim_ascii()))
    }

    fn micros(self, typed: Typed, least_us: u64) -> Result<u64, &'static str> {
        let micros = match typed {
            Typed::Bare(micros) if self == Self::Typed && micros > (366 * DAY_US).into() => {
                return Err(NEEDS_UNIT);
            }
            Typed::Bare(micros) | Typed::Micros(micros) => micros,
            Typed::Months(_) => return Err(NEEDS_ALIGN),
        };
        let in_range = (least_us.into()..=Millis::MAX_TYPED.0 as u128 * 1000).contains(&micros);
        in_range.then_some(micros as u64).ok_or(DURATION_FORM)
    }
}

#[inline]
pub fn count(name: &str, text: &[u8]) -> Result<u64, Invalid> {
    // Costs are not remembered as rules are, and nearly all are a few plain digits.
    match Decimal::plain(text) {
        Some((count @ ..=MAX_COUNT, [])) => Ok(count),
        _ => Reading::Typed.count(name, text),
    }
}

pub fn duration(name: &str, text: &[u8]) -> Result<Millis, Invalid> {
    Reading::Typed.duration(name, text)
}

pub fn elapsed(name: &str, text: &[u8]) -> Result<Millis, Invalid> {
    Reading::Typed.elapsed(name, text)
}

/// Whether an observed latency is above its target.
pub fn is_over_target(observed: &[u8], target: &[u8]) -> Result<bool, Invalid> {
    let read = |name, text| {
        let typed =
            duration::read(text).and_then(|typed| Ok((typed, Reading::Typed.micros(typed, 0)?)));
        typed.map_err(|advice| Invalid::argument(name, text, advice))
    };
    let (observed_as, observed_us) = read("observed latency", observed)?;
    let (target_as, target_us) = read("target latency", target)?;
    let advice =
        "it would be seconds, but the other has a unit: give both one, as in LATENCY 30ms 100ms";
    match (observed_as, target_as) {
        (Typed::Bare(1..), Typed::Micros(_)) => {
            Err(Invalid::argument("observed latency", observed, advice))
        }
        (Typed::Micros(_), Typed::Bare(1..)) => {
            Err(Invalid::argument("target latency", target, advice))
        }
        _ => Ok(observed_us > target_us),
    }
}

/// A fraction from 0 to 1, in basis points.
pub fn fraction(name: &str, text: &[u8]) -> Result<u64, Invalid> {
    let parts = parts_of(text, BASIS_POINTS).filter(|&parts| parts <= BASIS_POINTS);
    parts.ok_or_else(|| Invalid::argument(name, text, "use a fraction from 0 to 1, such as 0.25"))
}

/// `50%` in basis points, or `None` if `text` is no percentage.
pub fn percentage(name: &str, text: &[u8]) -> Option<Result<u64, Invalid>> {
    let parts = parts_of(text.trim_ascii().strip_suffix(b"%")?, BASIS_POINTS / 100);
    let parts = parts.filter(|parts| (1..=BASIS_POINTS).contains(parts));
    Some(parts.ok_or_else(|| {
        Invalid::argument(
            name,
            text,
            "use a share above 0% and up to 100%, such as 50%",
        )
    }))
}

/// Whether `text` is a count with a period, as `100/minute` is.
pub fn has_period(text: &[u8]) -> bool {
    Reading::Literal
        .number(text, "")
        .is_ok_and(|(_, rest)| period(rest).is_some())
}

fn parts_of(text: &[u8], whole: u64) -> Option<u64> {
    Decimal::parse(text)?.times(whole).0.try_into().ok()
}

fn rounded_up(micros: u64) -> Millis {
    Millis(micros.div_ceil(1000) as i64)
}

fn as_rate_advice(advice: &'static str) -> &'static str {
    if advice == DURATION_FORM {
        RATE_FORM
    } else {
        advice
    }
}

/// What follows the count of a rate: `/s`, `r/s`, `per minute`, `requests per 5m` or `rpm`.
fn period(text: &[u8]) -> Option<Result<Typed, &'static str>> {
    let letters = text.iter().take_while(|byte| byte.is_ascii_alphabetic());
    let (word, rest) = text.split_at(letters.count());
    match (word, rest.trim_ascii_start()) {
        ([], [b'/', rest @ ..]) => Some(duration::read_period(rest)),
        (_, rest) if is(word, "per") => Some(duration::read_period(rest)),
        ([_, _, unit], []) if is_abbreviated_period(word) => {
            Some(duration::read_period(&[unit.to_ascii_lowercase()]))
        }
        (_, rest) if is_counted_noun(word) && !is_counted_noun(&rest[..rest.len().min(1)]) => {
            period(rest)
        }
        _ => None,
    }
}

pub(super) fn is_counted_noun(word: &[u8]) -> bool {
    ["r", "req", "reqs", "request", "requests"]
        .iter()
        .any(|noun| is(word, noun))
}

pub(super) fn is_abbreviated_period(word: &[u8]) -> bool {
    ["rps", "qps", "rpm", "rph", "rpd"]
        .iter()
        .any(|short| is(word, short))
}
