//! The commands that take, charge and refund.

use std::borrow::Cow;
use std::hash::BuildHasher;

use arrayvec::ArrayVec;

use super::error::Error;
use super::pipeline::{self, Origin, Purpose, Request};
use super::resolve::resolve;
use super::state::{State, Workspace};
use crate::host::{Arg, Call};
use crate::metrics::Source;
use crate::rules::RuleTable;
use redis_rl_core::grammar::{Invalid, RuleReader, is, parse_call, quoted, value};
use redis_rl_core::limiter::{self, Answer, Kind, Limiter, Rule};

const MAX_KEYS: usize = 64;

/// `RL.FIXED`, `RL.SLIDING`, `RL.TOKEN` and `RL.LEAKY`.
#[inline(always)]
pub fn limit(kind: Kind, call: &Call, state: &mut State) -> Result<(), Error> {
    let words = call.args[1..].iter().map(Arg::bytes);
    let mut rule = Rule::UNLIMITED;
    let cost = parse_call(kind, words, &mut state.workspace.reader.zones, &mut rule)
        .map_err(|invalid| Error::from(invalid).charged_to(Source { kind, rule: None }))?;
    let request = Request {
        key: &call.args[0],
        rule: Cow::Borrowed(&rule),
        origin: Origin::Inline,
        units: cost.unwrap_or(1),
    };
    let answer = take_one(call, &mut state.workspace, &request, Purpose::Decide)?;
    reply(call, answer, None);
    Ok(())
}

/// `RL.TAKE` and `RL.PEEK`.
pub fn take(purpose: Purpose, call: &Call, state: &mut State) -> Result<(), Error> {
    let State { rules, workspace } = state;
    let (answer, position) = match call.args.len() {
        2 | 3 => {
            let request = request(call.args, "cost", rules, &mut workspace.reader)?;
            (take_one(call, workspace, &request, purpose)?, 0)
        }
        _ => take_many(call, state, purpose)?,
    };
    reply(call, answer, Some(position));
    Ok(())
}

pub fn take_up_to(call: &Call, state: &mut State) -> Result<(), Error> {
    with_one(call, state, "max", Purpose::Decide, |limiter, max| {
        Ok(limiter.take_up_to(max))
    })
}

pub fn charge(call: &Call, state: &mut State) -> Result<(), Error> {
    with_one(call, state, "units", Purpose::Adjust, |limiter, units| {
        Ok(limiter.charge(units))
    })
}

pub fn refund(call: &Call, state: &mut State) -> Result<(), Error> {
    let ago_ms = match &call.args[3..] {
        [] => 0,
        [option, ago] if is(option.bytes(), "ago") => value::elapsed_ms("AGO", ago.bytes())?,
        [option, ..] => {
            return Err(Invalid::argument(
                "option",
                option.bytes(),
                "use AGO duration, as in AGO 5s",
            )
            .into());
        }
    };
    with_one(call, state, "units", Purpose::Adjust, |limiter, units| {
        let refused =
            || Invalid::new("a leaky rule cannot be refunded: its turns are already promised");
        limiter.refund(units, ago_ms).ok_or_else(refused)
    })
}

/// The same path as for many keys, compiled for a batch of one.
#[inline(never)]
pub fn take_one<'a>(
    call: &Call<'a>,
    workspace: &mut Workspace,
    request: &Request<'a>,
    purpose: Purpose,
) -> Result<Answer, Error> {
    take_all::<1>(call, workspace, std::slice::from_ref(request), purpose).map(|(answer, _)| answer)
}

/// Not inlined, so that a single limit does not pay for this one's stack.
#[inline(never)]
fn take_many(call: &Call, state: &mut State, purpose: Purpose) -> Result<(Answer, usize), Error> {
    let (triples, []) = call.args.as_chunks::<3>() else {
        return Err(Error::arity(
            call,
            "key rule cost for each key, with the rule as one argument",
        ));
    };
    if triples.len() > MAX_KEYS {
        return Err(Invalid::new(format_args!(
            "too many keys: {} given, and at most {MAX_KEYS} allowed",
            triples.len()
        ))
        .into());
    }
    let mut requests = ArrayVec::<Request, MAX_KEYS>::new();
    for triple in triples {
        requests.push(request(
            triple,
            "cost",
            &state.rules,
            &mut state.workspace.reader,
        )?);
    }
    refuse_repeated_keys(&requests)?;
    take_all::<MAX_KEYS>(call, &mut state.workspace, &requests, purpose)
}

#[inline(always)]
fn take_all<'a, const N: usize>(
    call: &Call<'a>,
    workspace: &mut Workspace,
    requests: &[Request<'a>],
    purpose: Purpose,
) -> Result<(Answer, usize), Error> {
    pipeline::run::<N>(call, workspace, requests, purpose, |limiters| {
        Ok(limiter::take(limiters, |position| requests[position].units))
    })
}

/// A command of the form `key rule units`.
fn with_one(
    call: &Call,
    State { rules, workspace }: &mut State,
    units_name: &str,
    purpose: Purpose,
    operation: impl FnOnce(&mut Limiter, u64) -> Result<Answer, Invalid>,
) -> Result<(), Error> {
    let requests = [request(
        call.args,
        units_name,
        rules,
        &mut workspace.reader,
    )?];
    let (answer, _) =
        pipeline::run::<1>(
            call,
            workspace,
            &requests,
            purpose,
            |limiters| match operation(&mut limiters[0], requests[0].units) {
                Ok(answer) => Ok((answer, 0)),
                Err(invalid) => Err(Error::from(invalid).charged_to(requests[0].source())),
            },
        )?;
    reply(call, answer, None);
    Ok(())
}

/// Reads `key rule [units]`.
#[inline(always)]
fn request<'a>(
    args: &'a [Arg],
    units_name: &str,
    rules: &'a RuleTable,
    reader: &mut RuleReader,
) -> Result<Request<'a>, Error> {
    let key = &args[0];
    let mut request = Request::new(
        key,
        resolve(args[1].bytes(), rules, reader).map_err(|error| error.at_key(key))?,
        1,
    );
    if let Some(units) = args.get(2) {
        let units = value::count(units_name, units.bytes());
        request.units = units.map_err(|invalid| {
            Error::from(invalid)
                .at_key(key)
                .charged_to(request.source())
        })?;
    }
    Ok(request)
}

/// Compares hashes first, since the keys of one call tend to share a long prefix.
fn refuse_repeated_keys(requests: &[Request]) -> Result<(), Invalid> {
    let mut hashes = ArrayVec::<u64, MAX_KEYS>::new();
    for request in requests {
        let key = request.key.bytes();
        let hash = foldhash::fast::FixedState::default().hash_one(key);
        if hashes.contains(&hash)
            && requests[..hashes.len()]
                .iter()
                .any(|other| other.key.bytes() == key)
        {
            return Err(Invalid::new(format_args!(
                "key {} is repeated: give each limit its own key",
                quoted(key)
            )));
        }
        hashes.push(hash);
    }
    Ok(())
}

#[inline(always)]
fn reply(call: &Call, answer: Answer, position: Option<usize>) {
    call.reply_array(5 + usize::from(position.is_some()));
    call.reply_integer(answer.allowed as i64);
    call.reply_integer(answer.limit as i64);
    call.reply_integer(answer.remaining as i64);
    call.reply_integer(answer.wait_ms);
    call.reply_integer(answer.reset_ms);
    if let Some(position) = position {
        call.reply_integer(position as i64);
    }
}
