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

/// Reads the arguments of a limiter command after its key into `rule`, and returns the cost if one
/// was given. Returning the rule would copy it while it is still being written, which stalls.
#[inline(always)]
pub fn parse_call<'a>(
    kind: Kind,
    mut words: impl Iterator<Item = &'a [u8]>,
    zones: &mut Zones,
    rule: &mut Rule,
) -> Result<Option<u64>, Invalid> {
    let (Some(limit), Some(pace)) = (words.next(), words.next()) else {
        return Err(Invalid::new(format_args!(
            "too few words: use {}",
            syntax(kind)
        )));
    };
    let is_bucket = matches!(kind, Kind::Token | Kind::Leaky);
    rule.limit = value::count(if is_bucket { "capacity" } else { "limit" }, limit)?;
    let mut options = Options::default();
    options.read(kind, words)?;
    match kind {
        Kind::Fixed if options.align.is_some() || options.zone.is_some() => {
            rule.algorithm = Algorithm::Fixed(aligned(pace, &options, zones)?);
        }
        Kind::Fixed => {
            let length_ms = value::duration_ms("window", pace)?;
            rule.algorithm = Algorithm::Fixed(Period::FromFirstCall { length_ms });
        }
        Kind::Sliding => {
            let window_ms = value::duration_ms("window", pace)?;
            let slot_ms = slot_ms(rule.limit, window_ms, options.buckets)?;
            rule.algorithm = Algorithm::Sliding { window_ms, slot_ms };
        }
        Kind::Token | Kind::Leaky => {
            let style = if kind == Kind::Token {
                Style::Token
            } else {
                Style::Leaky
            };
            let rate = value::rate("rate", pace)?;
            let max_wait_ms = options
                .max_wait
                .map(|wait| value::elapsed_ms("MAXWAIT", wait));
            rule.algorithm = Algorithm::Bucket(Flow::new(style, rate, max_wait_ms.transpose()?));
        }
        Kind::Unlimited => rule.algorithm = Algorithm::Unlimited,
    }
    rule.ban_ms = options
        .ban
        .map(|ban| value::duration_ms("BAN", ban))
        .transpose()?;
    rule.shadow = options.shadow.is_some();
    options
        .cost
        .map(|cost| value::count("COST", cost))
        .transpose()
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
    let mut rule = Rule::UNLIMITED;
    match kind_named(first) {
        None => Err(Invalid::argument(
            "algorithm",
            first,
            "use fixed, sliding, token, leaky or unlimited, as in 'sliding 100 1m'",
        )),
        Some(Kind::Unlimited) => match words.next() {
            None => Ok(rule),
            Some(word) => Err(Invalid::argument("option", word, "unlimited stands alone")),
        },
        Some(kind) => match parse_call(kind, words, zones, &mut rule)? {
            None => Ok(rule),
            Some(_) => Err(Invalid::new(
                "COST is not part of a rule: pass the cost as the next argument",
            )),
        },
    }
}

#[inline(always)]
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
    #[inline(always)]
    fn read(
        &mut self,
        kind: Kind,
        mut words: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), Invalid> {
        while let Some(word) = words.next() {
            let (option, example) = match kind {
                _ if is(word, "cost") => (&mut self.cost, Some("COST 5")),
                _ if is(word, "ban") => (&mut self.ban, Some("BAN 15m")),
                _ if is(word, "shadow") => (&mut self.shadow, None),
                Kind::Fixed if is(word, "align") => (&mut self.align, None),
                Kind::Fixed if is(word, "tz") => (&mut self.zone, Some("TZ Europe/Berlin")),
                Kind::Sliding if is(word, "buckets") => (&mut self.buckets, Some("BUCKETS 60")),
                Kind::Token | Kind::Leaky if is(word, "maxwait") => {
                    (&mut self.max_wait, Some("MAXWAIT 2s"))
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
        Ok(())
    }
}

fn aligned(window: &[u8], options: &Options, zones: &mut Zones) -> Result<Period, Invalid> {
    if options.align.is_none() {
        return Err(Invalid::new("TZ needs ALIGN, as in ALIGN TZ Europe/Berlin"));
    }
    Ok(Period::Aligned {
        length: value::aligned_length("window", window)?,
        zone: options
            .zone
            .map_or(Ok(TimeZone::UTC), |name| zones.get(name))?,
    })
}

/// The length of a sliding log's sub-windows.
#[inline(always)]
fn slot_ms(limit: u64, window_ms: i64, buckets: Option<&[u8]>) -> Result<i64, Invalid> {
    let buckets = match buckets.map(|typed| (typed, value::count("BUCKETS", typed))) {
        None if limit <= Log::RESOLUTION => return Ok(1),
        None => Log::RESOLUTION,
        Some((_, Ok(buckets @ 1..=Log::RESOLUTION))) => buckets,
        Some((typed, _)) => {
            let advice = "use a whole number from 1 to 10000, such as 60";
            return Err(Invalid::argument("BUCKETS", typed, advice));
        }
    };
    Ok((window_ms as u64).div_ceil(buckets) as i64)
}
