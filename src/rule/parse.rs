//! The grammar that the four commands and inline rules share.

use jiff::tz::TimeZone;

use super::invalid::{Invalid, quoted};
use super::value;
use super::words::{Words, is};
use super::zones::Zones;
use crate::limiter::{Algorithm, Flow, Kind, Log, Period, Rule, Style};

/// In bytes. It bounds what an override adds to a key.
pub const MAX_RULE_LEN: usize = 1024;

/// The options as typed. A flag holds its own word.
#[derive(Default)]
struct Options<'a> {
    cost: Option<&'a [u8]>,
    align: Option<&'a [u8]>,
    zone: Option<&'a [u8]>,
    buckets: Option<&'a [u8]>,
    max_wait: Option<&'a [u8]>,
    ban: Option<&'a [u8]>,
    shadow: Option<&'a [u8]>,
}

/// The arguments of a limiter command after its key, as a rule and the cost, if one was given.
#[inline]
pub fn parse_call<'a>(
    kind: Kind,
    mut words: impl Iterator<Item = &'a [u8]>,
    zones: &mut Zones,
) -> Result<(Rule, Option<u64>), Invalid> {
    let (Some(limit), Some(pace)) = (words.next(), words.next()) else {
        return Err(Invalid::new(format_args!(
            "too few words: use {}",
            syntax(kind)
        )));
    };
    let is_bucket = matches!(kind, Kind::Token | Kind::Leaky);
    let limit = value::count(if is_bucket { "capacity" } else { "limit" }, limit)?;
    let options = Options::read(kind, words)?;
    let algorithm = match kind {
        Kind::Fixed => Algorithm::Fixed(period(pace, &options, zones)?),
        Kind::Sliding => sliding(limit, pace, &options)?,
        Kind::Token => bucket(Style::Token, pace, &options)?,
        Kind::Leaky => bucket(Style::Leaky, pace, &options)?,
        Kind::Unlimited => Algorithm::Unlimited,
    };
    let rule = Rule {
        limit,
        algorithm,
        ban_ms: options
            .ban
            .map(|ban| value::duration_ms("BAN", ban))
            .transpose()?,
        shadow: options.shadow.is_some(),
    };
    Ok((
        rule,
        options
            .cost
            .map(|cost| value::count("COST", cost))
            .transpose()?,
    ))
}

/// A rule written out, such as `sliding 5 1m ban 15m`.
pub fn parse_rule(text: &[u8], zones: &mut Zones) -> Result<Rule, Invalid> {
    if text.len() > MAX_RULE_LEN {
        return Err(Invalid::new(format_args!(
            "a rule is at most {MAX_RULE_LEN} bytes long"
        )));
    }
    let mut words = Words::of(text);
    let first = words.next().unwrap_or_default();
    match kind_named(first) {
        None => Err(Invalid::argument(
            "algorithm",
            first,
            "use fixed, sliding, token, leaky or unlimited, as in 'sliding 100 1m'",
        )),
        Some(Kind::Unlimited) => match words.next() {
            None => Ok(Rule::UNLIMITED),
            Some(word) => Err(Invalid::argument("option", word, "unlimited stands alone")),
        },
        Some(kind) => match parse_call(kind, words, zones)? {
            (rule, None) => Ok(rule),
            _ => Err(Invalid::new(
                "COST is not part of a rule: pass the cost as the next argument",
            )),
        },
    }
}

#[inline]
pub fn kind_named(word: &[u8]) -> Option<Kind> {
    Kind::ALL
        .into_iter()
        .find(|kind| word.eq_ignore_ascii_case(kind.name().as_bytes()))
}

fn syntax(kind: Kind) -> String {
    let arguments = match kind {
        Kind::Fixed => "limit window [ALIGN [TZ zone]]",
        Kind::Sliding => "limit window [BUCKETS n]",
        _ => "capacity rate [MAXWAIT duration]",
    };
    format!("{} {arguments} [BAN duration] [SHADOW]", kind.name())
}

impl<'a> Options<'a> {
    #[inline]
    fn read(kind: Kind, mut words: impl Iterator<Item = &'a [u8]>) -> Result<Self, Invalid> {
        let mut options = Self::default();
        while let Some(word) = words.next() {
            let (option, example) = match kind {
                _ if is(word, "cost") => (&mut options.cost, Some("COST 5")),
                _ if is(word, "ban") => (&mut options.ban, Some("BAN 15m")),
                _ if is(word, "shadow") => (&mut options.shadow, None),
                Kind::Fixed if is(word, "align") => (&mut options.align, None),
                Kind::Fixed if is(word, "tz") => (&mut options.zone, Some("TZ Europe/Berlin")),
                Kind::Sliding if is(word, "buckets") => (&mut options.buckets, Some("BUCKETS 60")),
                Kind::Token | Kind::Leaky if is(word, "maxwait") => {
                    (&mut options.max_wait, Some("MAXWAIT 2s"))
                }
                _ => {
                    let advice = format!("use {}, and COST n in a command", syntax(kind));
                    return Err(Invalid::argument("option", word, &advice));
                }
            };
            let value = match example {
                None => word,
                Some(example) => words.next().ok_or_else(|| {
                    Invalid::new(format_args!(
                        "option {} needs a value, as in {example}",
                        quoted(word)
                    ))
                })?,
            };
            if option.replace(value).is_some() {
                return Err(Invalid::argument("option", word, "give it only once"));
            }
        }
        Ok(options)
    }
}

#[inline]
fn period(window: &[u8], options: &Options, zones: &mut Zones) -> Result<Period, Invalid> {
    match (options.align, options.zone) {
        (None, None) => Ok(Period::FromFirstCall {
            length_ms: value::duration_ms("window", window)?,
        }),
        (None, Some(_)) => Err(Invalid::new("TZ needs ALIGN, as in ALIGN TZ Europe/Berlin")),
        (Some(_), zone) => Ok(Period::Aligned {
            length: value::aligned_length("window", window)?,
            zone: zone.map_or(Ok(TimeZone::UTC), |name| zones.get(name))?,
        }),
    }
}

#[inline]
fn sliding(limit: u64, window: &[u8], options: &Options) -> Result<Algorithm, Invalid> {
    let window_ms = value::duration_ms("window", window)?;
    let buckets = match options.buckets {
        Some(typed) => match value::count("BUCKETS", typed) {
            Ok(buckets @ 1..=Log::RESOLUTION) => Some(buckets),
            _ => {
                let advice = "use a whole number from 1 to 10000, such as 60";
                return Err(Invalid::argument("BUCKETS", typed, advice));
            }
        },
        None => (limit > Log::RESOLUTION).then_some(Log::RESOLUTION),
    };
    let slot_ms = buckets.map_or(1, |buckets| (window_ms as u64).div_ceil(buckets) as i64);
    Ok(Algorithm::Sliding { window_ms, slot_ms })
}

#[inline]
fn bucket(style: Style, rate: &[u8], options: &Options) -> Result<Algorithm, Invalid> {
    let rate = value::rate("rate", rate)?;
    let max_wait_ms = options
        .max_wait
        .map(|wait| value::elapsed_ms("MAXWAIT", wait));
    Ok(Algorithm::Bucket(Flow::new(
        style,
        rate,
        max_wait_ms.transpose()?,
    )))
}
