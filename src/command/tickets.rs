//! `RL.BEGIN`, `RL.RENEW` and `RL.END`.

use redis_rl_core::grammar::{Invalid, is, value};
use redis_rl_core::{Ending, Millis};

use super::error::Error;
use super::many::{self, Form};
use super::reply;
use super::state::State;
use crate::host::Call;

const TICKET: Form = Form {
    has_ticket: true,
    ..Form::TAKE
};

pub fn begin(call: &Call, state: &mut State) -> Result<(), Error> {
    let length = length(call)?;
    let mut done = many::run(call, state, TICKET, |transaction, limits| {
        transaction.begin(length, limits)
    })?;
    let (taken, is_repeat) = done.result;
    if !is_repeat {
        done.count_as_one_call(taken);
    }
    reply::all(call, taken);
    Ok(())
}

pub fn renew(call: &Call, state: &mut State) -> Result<(), Error> {
    let length = length(call)?;
    let done = many::run(call, state, TICKET, |transaction, limits| {
        transaction.renew(length, limits)
    })?;
    call.reply_integer(done.result.into());
    Ok(())
}

pub fn end(call: &Call, state: &mut State) -> Result<(), Error> {
    let advice = "use AS OK, AS FAILED or AS CANCELLED after the ticket";
    let ending = match after("as", call, advice)? {
        word if is(word, "ok") => Ending::Ok,
        word if is(word, "failed") => Ending::Failed,
        word if is(word, "cancelled") || is(word, "canceled") => Ending::Cancelled,
        word => return Err(Invalid::argument("ending", word, advice).into()),
    };
    let done = many::run(call, state, TICKET, |transaction, limits| {
        transaction.end(ending, limits)
    })?;
    call.reply_integer(done.result.into());
    Ok(())
}

fn length(call: &Call) -> Result<Millis, Invalid> {
    value::duration(
        "FOR",
        after(
            "for",
            call,
            "use FOR duration after the ticket, as in FOR 30s",
        )?,
    )
}

/// The word after the keyword that follows the ticket.
fn after<'a>(keyword: &str, call: &Call<'a>, advice: &str) -> Result<&'a [u8], Invalid> {
    match call.args[1].bytes() {
        word if is(word, keyword) => Ok(call.args[2].bytes()),
        word => Err(Invalid::argument("option", word, advice)),
    }
}
