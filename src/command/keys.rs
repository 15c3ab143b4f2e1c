//! The commands that work on a key without a rule to judge by: reset, override, adapt, inspect.

use super::error::Error;
use super::resolve::resolve;
use super::state::State;
use crate::host::{Access, Arg, Call};
use crate::store::{self, Writer};
use redis_rl_core::grammar::{Invalid, MAX_RULE_LEN, is, single_spaced, value};
use redis_rl_core::limiter::{Lifetime, Meter, Now, Override, Record, Report, Scale, Span};

const DEFAULT_REPORT_MS: i64 = 30_000;

pub fn reset(call: &Call, state: &mut State) -> Result<(), Error> {
    let had_any = update(call, &mut state.workspace.writer, &[], |record, _, _| {
        record.reset()
    })?;
    call.reply_integer(had_any.into());
    Ok(())
}

pub fn set_override(call: &Call, State { rules, workspace }: &mut State) -> Result<(), Error> {
    let (rule, options) = (call.args[1].bytes(), &call.args[2..]);
    if is(rule, "clear") {
        if !options.is_empty() {
            return Err(Error::arity(call, "key CLEAR"));
        }
        update(call, &mut workspace.writer, &[], |record, _, _| {
            record.rule_override.take().is_some()
        })?;
    } else {
        // The command is not `deny-oom`, because CLEAR frees memory.
        if call.is_out_of_memory() {
            return Err(Error::out_of_memory());
        }
        let typed = resolve(rule, rules, &mut workspace.reader)?
            .named
            .map_or(rule, |named| &named.words);
        let length_ms = duration_after_for(options)?;
        update(
            call,
            &mut workspace.writer,
            &single_spaced(typed, MAX_RULE_LEN),
            |record, words, now| {
                let span = length_ms.map(|length_ms| Span::starting(now, length_ms));
                record.rule_override = Some(Override { words, span });
                true
            },
        )?;
    }
    call.reply_ok();
    Ok(())
}

pub fn adapt(call: &Call, state: &mut State) -> Result<(), Error> {
    let (report, options) = match &call.args[1..] {
        [signal, fraction, options @ ..] if is(signal.bytes(), "load") => {
            let basis_points = value::basis_points("LOAD", fraction.bytes())?;
            (Report::Load { basis_points }, options)
        }
        [signal, observed, target, options @ ..] if is(signal.bytes(), "latency") => {
            let over_target = value::elapsed_us("observed latency", observed.bytes())?
                > value::elapsed_us("target latency", target.bytes())?;
            (Report::Latency { over_target }, options)
        }
        _ => {
            let advice = "use LOAD fraction or LATENCY observed target, as in LATENCY 250ms 100ms";
            return Err(Invalid::argument("report", call.args[1].bytes(), advice).into());
        }
    };
    let length_ms = duration_after_for(options)?.unwrap_or(DEFAULT_REPORT_MS);
    let mut percent = 0;
    update(call, &mut state.workspace.writer, &[], |record, _, now| {
        let scale = Scale::after(record.scale, report, Span::starting(now, length_ms));
        percent = record.scale.insert(scale).percent();
        true
    })?;
    call.reply_integer(percent as i64);
    Ok(())
}

pub fn inspect(call: &Call, _state: &mut State) -> Result<(), Error> {
    let now = Now::from_micros(call.now_us());
    let key = store::open(call, &call.args[0], Access::Read);
    let mut record = Record::default();
    store::load(&key, now, &mut record).map_err(|held| Error::wrong_type(&call.args[0], held))?;
    if record.lifetime(now) == Lifetime::Over {
        call.reply_bytes(None);
        return Ok(());
    }
    let text = |name: &str, value: Option<&[u8]>| {
        call.reply_bytes(Some(name.as_bytes()));
        call.reply_bytes(value);
    };
    let number = |name: &str, value: i64| {
        call.reply_bytes(Some(name.as_bytes()));
        call.reply_integer(value);
    };
    let override_ms = record
        .rule_override
        .map(|_| record.override_ms(now).unwrap_or(-1));
    call.reply_map(8);
    text(
        "algorithm",
        record.usage.kind().map(|kind| kind.name().as_bytes()),
    );
    number("usage", record.usage.used() as i64);
    number("reset_ms", record.reset_ms(now));
    number("ban", record.ban_ms(now));
    text(
        "override",
        record
            .rule_override
            .map(|rule_override| rule_override.words),
    );
    number("override_ms", override_ms.unwrap_or(0));
    number("scale", record.scale.map_or(100, Scale::percent) as i64);
    number("scale_ms", record.scale_ms(now));
    Ok(())
}

/// Writes the record of the call's key back if `change` returns true. `words` are lent to `change`
/// for as long as the record lives.
fn update(
    call: &Call,
    writer: &mut Writer,
    words: &[u8],
    change: impl for<'r> FnOnce(&mut Record<'r>, &'r [u8], Now) -> bool,
) -> Result<bool, Error> {
    let now = Now::from_micros(call.now_us());
    let key = store::open(call, &call.args[0], Access::Write);
    let mut record = Record::default();
    let stored = store::load(&key, now, &mut record)
        .map_err(|held| Error::wrong_type(&call.args[0], held))?;
    let changed = change(&mut record, words, now);
    writer.begin();
    if changed && let Some(plan) = writer.plan(&record, stored, now) {
        writer.commit(key, &plan);
        plan.announce(call, &call.args[0]);
    }
    Ok(changed)
}

fn duration_after_for(options: &[Arg]) -> Result<Option<i64>, Invalid> {
    match options {
        [] => Ok(None),
        [option, length] if is(option.bytes(), "for") => {
            value::duration_ms("FOR", length.bytes()).map(Some)
        }
        [option, ..] => Err(Invalid::argument(
            "option",
            option.bytes(),
            "use FOR duration, as in FOR 10m",
        )),
    }
}
