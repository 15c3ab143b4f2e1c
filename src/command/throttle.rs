//! `CL.THROTTLE`: the token bucket behind redis-cell's arguments and reply.

use std::borrow::Cow;

use super::error::Error;
use super::limits::take_one;
use super::pipeline::{Origin, Purpose, Request};
use super::state::State;
use crate::host::{Arg, Call};
use crate::metrics::Source;
use redis_rl_core::grammar::{Invalid, is, value};
use redis_rl_core::limiter::{Algorithm, Answer, Flow, Kind, MAX_COUNT, Rate, Rule, Style};

pub fn throttle(call: &Call, state: &mut State) -> Result<(), Error> {
    if call.args.len() > 5 {
        return Err(Error::arity(call, "key max_burst count period [quantity]"));
    }
    let source = Source {
        kind: Kind::Token,
        rule: None,
    };
    let request = request(call.args).map_err(|invalid| Error::from(invalid).charged_to(source))?;
    let answer = take_one(call, &mut state.workspace, &request, Purpose::Decide)?;

    let seconds = |millis: i64| (millis as u64).div_ceil(1000) as i64;
    let limited = answer.allowed == 0;
    let can_retry = limited && answer.wait_ms != Answer::NEVER;
    call.reply_array(5);
    call.reply_integer(limited.into());
    call.reply_integer(answer.limit as i64);
    call.reply_integer(answer.remaining as i64);
    call.reply_integer(if can_retry {
        seconds(answer.wait_ms)
    } else {
        -1
    });
    call.reply_integer(seconds(answer.reset_ms));
    Ok(())
}

#[inline(always)]
fn request(args: &[Arg]) -> Result<Request<'_>, Invalid> {
    let (max_burst, count) = (args[1].bytes(), args[2].bytes());
    let capacity = match value::count("max_burst", max_burst) {
        Ok(max_burst @ ..MAX_COUNT) => max_burst + 1,
        // redis-cell takes this for a bucket that holds nothing.
        _ if is(max_burst, "-1") => 0,
        _ => {
            return Err(Invalid::argument(
                "max_burst",
                max_burst,
                "use a whole number below 1e15, such as 15",
            ));
        }
    };
    let period_us = value::duration_us("period", args[3].bytes())?;
    let rate = value::count("count", count)
        .ok()
        .and_then(|count| Rate::exact(count, period_us));
    let rate = rate.ok_or_else(|| {
        Invalid::argument(
            "count",
            count,
            "use a whole number from 1 to 1e15, such as 30",
        )
    })?;
    Ok(Request {
        key: &args[0],
        rule: Cow::Owned(Rule::plain(
            capacity,
            Algorithm::Bucket(Flow::new(Style::Token, rate, None)),
        )),
        origin: Origin::RedisCell,
        units: args
            .get(4)
            .map_or(Ok(1), |quantity| value::count("quantity", quantity.bytes()))?,
    })
}
