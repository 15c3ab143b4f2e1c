//! `RL.SCAN`: the server's own `SCAN`, narrowed to limiters.

use std::ops::RangeInclusive;

use redis_rl_core::grammar::{Invalid, is, value};
use redis_rl_core::{MAX_LEN, MIN_LEN, Now, Standing, standing};

use super::error::Error;
use super::state::State;
use crate::host::{Arg, Call, NotRun, Reply};

const DEFAULT_COUNT: u64 = 50;
const LIMITER_LENGTHS: RangeInclusive<usize> = MIN_LEN..=MAX_LEN;

#[derive(Default)]
struct Options<'a> {
    pattern: Option<&'a [u8]>,
    count: Option<u64>,
    filter: Option<fn(Standing) -> bool>,
}

pub fn scan(call: &Call, _state: &mut State) -> Result<(), Error> {
    let (context, options) = (call.context(), Options::read(&call.args[1..])?);
    if context.is_cluster() && context.is_nested() {
        let refusal = "in a cluster, RL.SCAN cannot run inside a transaction or script";
        return Err(Invalid::new(refusal).into());
    }
    let count = options.count.unwrap_or(DEFAULT_COUNT).to_string();
    let (cursor, pattern) = (call.args[0].bytes(), options.pattern.unwrap_or(b"*"));
    let page = context.ask(
        c"SCAN",
        &[cursor, b"MATCH", pattern, b"COUNT", count.as_bytes()],
    );
    let page = page.map_err(refusal)?;
    let [next, names] = page.items() else {
        let advice = "use 0, or the cursor of the last reply";
        return Err(match page {
            Reply::Error(message) if !message.starts_with("ERR") => Error::new(message),
            _ => Invalid::argument("cursor", cursor, advice).into(),
        });
    };

    let (caller, now) = (context.caller(), Now::from_micros(call.now_us()));
    let is_wanted =
        |value: &[u8]| standing(value, now).is_some_and(options.filter.unwrap_or(|_| true));
    let mut found = Vec::new();
    for name in names.items().iter().map(Reply::bytes) {
        match context.peek(name, LIMITER_LENGTHS, is_wanted) {
            Ok(Some(true)) if caller.may_read(name) => found.push(name),
            Ok(_) => {}
            // The key's slot is still being imported.
            Err(NotRun::Elsewhere) if !context.is_replica() => {}
            Err(cause) => return Err(refusal(cause)),
        }
    }
    call.reply_array(2);
    call.reply_bytes(Some(next.bytes()));
    call.reply_array(found.len());
    found
        .into_iter()
        .for_each(|name| call.reply_bytes(Some(name)));
    Ok(())
}

fn refusal(cause: NotRun) -> Error {
    Error::new(String::from(match cause {
        NotRun::Hidden => "ERR RL.SCAN needs SCAN and GET, and rename-command has hidden one",
        NotRun::Elsewhere => "ERR on a replica in a cluster, send READONLY before RL.SCAN",
        NotRun::ClusterDown => "CLUSTERDOWN The cluster is down",
    }))
}

impl<'a> Options<'a> {
    fn read(args: &'a [Arg]) -> Result<Self, Invalid> {
        let advice = "use MATCH pattern, COUNT n, and one of BANNED and OVERRIDDEN, once each";
        let (mut options, mut words) = (Self::default(), args.iter().map(Arg::bytes));
        while let Some(word) = words.next() {
            let refusal = || Invalid::argument("option", word, advice);
            let is_repeated = if is(word, "match") {
                options
                    .pattern
                    .replace(words.next().ok_or_else(refusal)?)
                    .is_some()
            } else if is(word, "count") {
                options
                    .count
                    .replace(count(words.next().ok_or_else(refusal)?)?)
                    .is_some()
            } else if is(word, "banned") {
                options.filter.replace(|key| key.banned).is_some()
            } else if is(word, "overridden") {
                options.filter.replace(|key| key.overridden).is_some()
            } else {
                return Err(refusal());
            };
            if is_repeated {
                return Err(refusal());
            }
        }
        Ok(options)
    }
}

fn count(typed: &[u8]) -> Result<u64, Invalid> {
    match value::count("COUNT", typed)? {
        0 => Err(Invalid::argument("COUNT", typed, "use 1 or more")),
        count => Ok(count),
    }
}
