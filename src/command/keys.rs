//! The commands that change a key without a rule to judge by.

use redis_rl_core::grammar::{Invalid, is, single_spaced, value};
use redis_rl_core::rule::MAX_RULE_LEN;
use redis_rl_core::{Millis, Now, Refusal, Report, Transaction};

use super::error::Error;
use super::faults;
use super::resolve::resolve;
use super::state::{State, Workspace};
use crate::host::{Access, Arg, Call};
use crate::store::RedisStore;

const DEFAULT_REPORT: Millis = Millis(30_000);

pub fn reset(call: &Call, state: &mut State) -> Result<(), Error> {
    let had_any = on_key(call, &mut state.workspace, Access::Write, |key| key.reset())?;
    call.reply_integer(had_any.into());
    Ok(())
}

pub fn ban(call: &Call, state: &mut State) -> Result<(), Error> {
    let length = value::duration("duration", call.args[1].bytes())?;
    on_key(call, &mut state.workspace, Access::Write, |key| {
        key.ban(length)
    })?;
    call.reply_ok();
    Ok(())
}

pub fn unban(call: &Call, state: &mut State) -> Result<(), Error> {
    let had_any = on_key(call, &mut state.workspace, Access::Write, |key| key.unban())?;
    call.reply_integer(had_any.into());
    Ok(())
}

pub fn set_override(
    call: &Call,
    State {
        rules, workspace, ..
    }: &mut State,
) -> Result<(), Error> {
    let (rule, options) = (call.args[1].bytes(), &call.args[2..]);
    if is(rule, "clear") {
        if !options.is_empty() {
            return Err(Error::arity(call, "key CLEAR"));
        }
        on_key(call, workspace, Access::Write, |key| key.clear_overrides())?;
    } else {
        let (_, named) = resolve(rule, rules, &mut workspace.reader)?;
        let words = single_spaced(named.map_or(rule, |named| &named.words), MAX_RULE_LEN);
        let length = duration_after_for(options)?;
        on_key(call, workspace, Access::Write, |key| {
            key.set_override(&words, length)
        })?;
    }
    call.reply_ok();
    Ok(())
}

pub fn adapt(call: &Call, state: &mut State) -> Result<(), Error> {
    let (report, options) = match &call.args[1..] {
        [signal, fraction, options @ ..] if is(signal.bytes(), "load") => {
            let basis_points = value::fraction("LOAD", fraction.bytes())?;
            (Report::Load { basis_points }, options)
        }
        [signal, observed, target, options @ ..] if is(signal.bytes(), "latency") => {
            let over_target = value::is_over_target(observed.bytes(), target.bytes())?;
            (Report::Latency { over_target }, options)
        }
        _ => {
            let advice = "use LOAD fraction or LATENCY observed target, as in LATENCY 250ms 100ms";
            return Err(Invalid::argument("report", call.args[1].bytes(), advice).into());
        }
    };
    let length = duration_after_for(options)?.unwrap_or(DEFAULT_REPORT);
    let percent = on_key(call, &mut state.workspace, Access::Write, |key| {
        key.adapt(report, length)
    })?;
    call.reply_integer(percent as i64);
    Ok(())
}

/// Runs a transaction on the call's first key.
pub fn on_key<T>(
    call: &Call,
    workspace: &mut Workspace,
    access: Access,
    command: impl FnOnce(Transaction<RedisStore>) -> Result<T, Refusal>,
) -> Result<T, Error> {
    let (name, now) = (&call.args[0], Now::from_micros(call.now_us()));
    let mut key = workspace.ring.open_one(call, name, access);
    let store = &mut RedisStore {
        call,
        keys: std::slice::from_mut(&mut key),
    };
    let result = command(Transaction {
        store,
        workspace: &mut workspace.core,
        now,
    });
    key.close();
    key.announce(call);
    result.map_err(|refusal| faults::in_limiter(refusal.fault, name))
}

fn duration_after_for(options: &[Arg]) -> Result<Option<Millis>, Invalid> {
    match options {
        [] => Ok(None),
        [option, length] if is(option.bytes(), "for") => {
            value::duration("FOR", length.bytes()).map(Some)
        }
        [option, ..] => Err(Invalid::argument(
            "option",
            option.bytes(),
            "use FOR duration, as in FOR 10m",
        )),
    }
}
