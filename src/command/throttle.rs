//! `CL.THROTTLE`: the token bucket behind redis-cell's arguments and reply.

use redis_rl_core::grammar::value::{self, Reading};
use redis_rl_core::grammar::{Invalid, is};
use redis_rl_core::rule::Part;
use redis_rl_core::{Action, Answer, Kind, Limit, MAX_COUNT, Millis, Origin, Rate};

use super::error::Error;
use super::limits::OneKey;
use super::state::State;
use crate::host::Call;
use crate::metrics::Source;

pub fn throttle(call: &Call, State { workspace, .. }: &mut State) -> Result<(), Error> {
    let ([_, max_burst, count, period], quantity @ ([] | [_])) = call.args.split_at(4) else {
        return Err(Error::arity(call, "key max_burst count period [quantity]"));
    };
    let refused = |invalid| {
        Error::from(invalid).charged_to(Source {
            kind: Kind::Token,
            rule: None,
        })
    };
    let part = workspace
        .calls
        .read_with([max_burst.bytes(), count.bytes(), period.bytes()], bucket)
        .map_err(refused)?;
    let (gives_back, units) = quantity
        .first()
        .map_or(Ok((false, 1)), |typed| signed(typed.bytes()))
        .map_err(refused)?;

    let limit = Limit {
        key: 0,
        parts: std::slice::from_ref(part),
        origin: Origin::RedisCell,
        scale: None,
        units,
    };
    let one = OneKey {
        ring: &mut workspace.ring,
        core: &mut workspace.core,
        metrics: &mut workspace.metrics,
        counters: None,
    };
    let answer = if gives_back {
        one.act(call, &limit, Action::Refund { ago: Millis::ZERO })
    } else {
        one.take(call, &limit)
    }?;

    let seconds = |millis: i64| (millis as u64).div_ceil(1000) as i64;
    let limited = answer.allowed == 0;
    let can_retry = limited && answer.wait_ms != Answer::NEVER;
    let retry_after = if can_retry {
        seconds(answer.wait_ms)
    } else {
        -1
    };
    call.reply_array(5);
    call.reply_integers([
        limited.into(),
        answer.limit as i64,
        answer.remaining as i64,
        retry_after,
        seconds(answer.reset_ms),
    ]);
    Ok(())
}

/// Whether a quantity is negative, and its size.
#[inline]
fn signed(quantity: &[u8]) -> Result<(bool, u64), Invalid> {
    value::count("quantity", quantity)
        .map(|units| (false, units))
        .or_else(|invalid| {
            let size = quantity
                .trim_ascii()
                .strip_prefix(b"-")
                .and_then(|size| value::count("quantity", size).ok());
            size.map(|units| (true, units)).ok_or(invalid)
        })
}

#[inline(never)]
fn bucket([max_burst, count, period]: [&[u8]; 3]) -> Result<Part, Invalid> {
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
    // redis-cell's period is always a bare number of seconds, however large.
    let period_us = Reading::Literal.duration_us("period", period)?;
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
    Ok(Part::token(capacity, rate))
}
