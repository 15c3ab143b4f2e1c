//! The commands that show the rules: `RL.RULES`, and the reading half of `RL.RULE`.

use std::ffi::CString;

use redis_rl_core::Now;

use super::error::Error;
use super::reply::{number_field, text_field};
use super::reports::count_argument;
use super::rulebook::{catch_up, with_keeper};
use super::state::State;
use crate::host::{Call, CommandSpec};
use crate::rules::Edit;

pub fn rules(call: &Call, state: &mut State) -> Result<(), Error> {
    catch_up(call.context(), state);
    call.reply_map(state.rules.rules().len());
    for rule in state.rules.rules() {
        call.reply_bytes(Some(&rule.name));
        call.reply_bytes(Some(&rule.words));
    }
    Ok(())
}

pub fn list(call: &Call, state: &mut State) -> Result<(), Error> {
    catch_up(call.context(), state);
    let now = Now::from_micros(call.now_us());
    call.reply_array(state.rules.rules().len());
    for rule in state.rules.rules() {
        let scale = rule.scale.filter(|scale| !scale.span.is_over(now));
        let source = if rule.is_stored {
            "stored"
        } else {
            "configured"
        };
        call.reply_map(5);
        text_field(call, "name", Some(&rule.name));
        text_field(call, "rule", Some(&rule.words));
        text_field(call, "source", Some(source.as_bytes()));
        number_field(
            call,
            "scale",
            scale.map_or(100, |scale| scale.percent) as i64,
        );
        number_field(call, "scale_ms", scale.map_or(0, |s| s.span.left(now).0));
    }
    Ok(())
}

pub fn version(call: &Call, state: &mut State) -> Result<(), Error> {
    catch_up(call.context(), state);
    call.reply_integer(state.rules.version() as i64);
    Ok(())
}

pub fn history(call: &Call, state: &mut State) -> Result<(), Error> {
    let count = count_argument(call, &call.args[1..])?;
    catch_up(call.context(), state);
    with_keeper(call.context().running(), state, |keeper, _| {
        let edits = keeper.book().history().take(count);
        call.reply_array(edits.len());
        edits.for_each(|edit| reply_edit(call, &edit));
    });
    Ok(())
}

/// The server's own errors point to it.
pub fn help(subcommands: &[CommandSpec], call: &Call, _: &mut State) -> Result<(), Error> {
    call.reply_array(subcommands.len());
    for CommandSpec { entry, summary, .. } in subcommands {
        let name = entry
            .name
            .to_string_lossy()
            .replace('|', " ")
            .to_uppercase();
        let line = format!("{name}: {}", summary.to_string_lossy());
        call.reply_status(&CString::new(line).unwrap_or_default());
    }
    Ok(())
}

fn reply_edit(call: &Call, edit: &Edit) {
    call.reply_map(6);
    number_field(call, "version", edit.version as i64);
    number_field(call, "time", edit.time_ms as i64);
    text_field(call, "user", Some(edit.user));
    text_field(call, "note", edit.note);
    call.reply_bytes(Some(b"changes"));
    call.reply_array(edit.changes.len());
    for change in &edit.changes {
        call.reply_array(3);
        call.reply_bytes(Some(&change.name.to_ascii_lowercase()));
        call.reply_bytes(change.old);
        call.reply_bytes(change.new);
    }
    text_field(call, "action", Some(edit.action.name().as_bytes()));
}
