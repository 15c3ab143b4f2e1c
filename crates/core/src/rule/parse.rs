//! The grammar that the four commands and written-out rules share.

use arrayvec::ArrayVec;

use super::part::{Bans, Part, Rule};
use crate::algorithms::bucket::Style;
use crate::algorithms::{Algorithm, AnyMeter, Kind, Viewed, breaker, bucket, fixed, sliding};
use crate::grammar::syntax::{ArgKind, BAN, COST, FORGIVE, SHADOW};
use crate::grammar::value::{self, Reading};
use crate::grammar::{Invalid, Options, Words, is};
use crate::units::{MAX_COUNT, Millis, Now};

/// In bytes. It bounds what an override adds to a key.
pub const MAX_RULE_LEN: usize = 1024;

/// The algorithm that a word alone stands for, and that therefore is no name for a rule.
pub fn kind_named(word: &[u8]) -> Option<Kind> {
    algorithm_named(word).filter(|kind| !kind.needs_ticket())
}

/// A rule written out, such as `sliding 5 1m ban 15m and fixed 50 1d`.
pub fn parse_rule(text: &[u8], reading: Reading) -> Result<Rule, Invalid> {
    if text.len() > MAX_RULE_LEN {
        return Err(Invalid::new(format_args!(
            "a rule is at most {MAX_RULE_LEN} bytes long"
        )));
    }
    let (mut words, mut parts) = (
        Words::of(text),
        ArrayVec::<Part, { Rule::MAX_PARTS }>::new(),
    );
    let mut has_more = true;
    while std::mem::take(&mut has_more) {
        let part = parse_named_part(
            words.by_ref().take_while(|word| {
                has_more = is(word, "and");
                !has_more
            }),
            reading,
        )?;
        if part.kind() == Kind::Unlimited && (has_more || !parts.is_empty()) {
            return Err(Invalid::new("unlimited stands alone"));
        }
        if parts.iter().any(|other| have_one_pace(other, &part)) {
            return Err(Invalid::new(
                "two parts have the same algorithm and window or rate: keep the stricter one",
            ));
        }
        let too_many = || {
            Invalid::new(format_args!(
                "at most {} limits can be joined with 'and'",
                Rule::MAX_PARTS
            ))
        };
        parts.try_push(part).map_err(|_| too_many())?;
    }
    Ok(Rule(parts.into_iter().collect()))
}

fn parse_named_part<'a>(
    mut words: impl Iterator<Item = &'a [u8]>,
    reading: Reading,
) -> Result<Part, Invalid> {
    let first = words.next().unwrap_or_default();
    let advice = "use fixed, sliding, token, leaky, concurrent, breaker or unlimited, as in 'sliding 100 1m'";
    let kind =
        algorithm_named(first).ok_or_else(|| Invalid::argument("algorithm", first, advice))?;
    match parse_part(kind, &mut words, reading)? {
        (part, None) => Ok(part),
        _ => Err(Invalid::new(
            "COST is not part of a rule: pass the cost as the next argument",
        )),
    }
}

/// The words after an algorithm's name, or after its command's key. Also returns the cost as typed.
pub fn parse_part<'a>(
    kind: Kind,
    words: &mut dyn Iterator<Item = &'a [u8]>,
    reading: Reading,
) -> Result<(Part, Option<&'a [u8]>), Invalid> {
    let too_few = || Invalid::new(format_args!("too few words: use {}", usage(kind)));
    let mut next = || words.next().ok_or_else(too_few);
    let first = if kind == Kind::Unlimited {
        &[]
    } else {
        next()?
    };
    let second = match kind {
        Kind::Unlimited | Kind::Concurrent => None,
        Kind::Fixed | Kind::Sliding if value::has_period(first) => None,
        _ => Some(next()?),
    };
    let advice = || match kind {
        Kind::Unlimited => "unlimited stands alone".into(),
        Kind::Concurrent | Kind::Breaker => format!("use {}", usage(kind)),
        _ => format!("use {}, and COST n in a command", usage(kind)),
    };
    let options = Options::read(kind.syntax(), words, reading, advice)?;
    let flow = |style| bucket::parse(style, first, second.unwrap_or_default(), &options);
    let (limit, algorithm) = match kind {
        Kind::Fixed => fixed::parse(first, second, &options)
            .map(|(limit, period)| (limit, Algorithm::Fixed(period)))?,
        Kind::Sliding => sliding::parse(first, second, &options)
            .map(|(limit, slide)| (limit, Algorithm::Sliding(slide)))?,
        Kind::Token => flow(Style::Token).map(|(limit, flow)| (limit, Algorithm::Bucket(flow)))?,
        Kind::Leaky => flow(Style::Leaky).map(|(limit, flow)| (limit, Algorithm::Bucket(flow)))?,
        Kind::Concurrent => (reading.count("limit", first)?, Algorithm::Concurrent),
        Kind::Breaker => (
            1,
            Algorithm::Breaker(breaker::parse(first, second.unwrap_or_default(), &options)?),
        ),
        Kind::Unlimited => (MAX_COUNT, Algorithm::Unlimited),
    };
    Ok((
        Part::new(limit, algorithm, bans(&options)?, options.has(&SHADOW)),
        options.get(&COST),
    ))
}

fn have_one_pace(one: &Part, other: &Part) -> bool {
    let blank = AnyMeter::new(&one.algorithm, Now::from_micros(0));
    blank.is_some_and(|meter| meter.has_pace_of(&other.algorithm))
}

fn bans(options: &Options) -> Result<Option<Bans>, Invalid> {
    let Some(typed) = options.get(&BAN) else {
        return Ok(None);
    };
    let mut steps = ArrayVec::new();
    for step in typed.split(|&byte| byte == b',') {
        // `1,5m` is a minute and a half to half the world.
        if typed.contains(&b',') && step.trim_ascii().last().is_some_and(u8::is_ascii_digit) {
            return Err(Invalid::argument(
                "BAN",
                typed,
                "give each step a unit, as in 1m,10m,1h",
            ));
        }
        let too_many = || {
            Invalid::argument(
                "BAN",
                typed,
                &format!("use at most {} steps", Bans::MAX_STEPS),
            )
        };
        steps
            .try_push(options.reading.duration("BAN", step)?)
            .map_err(|_| too_many())?;
    }
    let forgive = options.duration(&FORGIVE)?.unwrap_or(Millis::DAY);
    Ok(Some(Bans { steps, forgive }))
}

fn algorithm_named(word: &[u8]) -> Option<Kind> {
    Kind::ALL
        .into_iter()
        .find(|kind| word.eq_ignore_ascii_case(kind.name().as_bytes()))
}

#[cold]
fn usage(kind: Kind) -> String {
    let own = kind
        .syntax()
        .iter()
        .filter(|spec| !matches!(spec.kind, ArgKind::Key) && spec.token != COST.token);
    own.fold(kind.name().into(), |usage, spec| format!("{usage} {spec}"))
}
