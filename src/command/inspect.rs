//! `RL.INFO`.

use redis_rl_core::{BookSummary, Millis};

use super::error::Error;
use super::keys::on_key;
use super::state::State;
use crate::host::{Access, Call};

pub fn inspect(call: &Call, state: &mut State) -> Result<(), Error> {
    let Some(summary) = on_key(call, &mut state.workspace, Access::Read, |key| {
        key.inspect()
    })?
    else {
        call.reply_bytes(None);
        return Ok(());
    };
    let (last, rule_override) = (summary.books.first(), summary.rule_override.as_ref());
    call.reply_map(12);
    text(call, "algorithm", last.map(|book| book.kind.name()));
    number(call, "usage", last.map_or(0, |book| book.usage as i64));
    number(
        call,
        "reset_ms",
        last.map_or(Millis::ZERO, |book| book.reset)
            .max(summary.ban)
            .0,
    );
    number(call, "ban", summary.ban.0);
    text(call, "override", rule_override.map(|(words, _)| words));
    number(
        call,
        "override_ms",
        rule_override.map_or(0, |(_, left)| left.map_or(-1, |left| left.0)),
    );
    number(call, "scale", summary.scale_percent as i64);
    number(call, "scale_ms", summary.scale_left.0);
    call.reply_bytes(Some(b"books"));
    call.reply_array(summary.books.len());
    summary.books.iter().for_each(|book| describe(call, book));
    text(
        call,
        "state",
        summary
            .books
            .iter()
            .find_map(|book| book.state)
            .map(|state| state.name()),
    );
    text(call, "permanent_override", summary.permanent_override);
    number(call, "strikes", summary.strikes.into());
    Ok(())
}

fn describe(call: &Call, book: &BookSummary) {
    call.reply_map(4);
    text(call, "algorithm", Some(book.kind.name()));
    text(call, "pace", book.pace.as_ref());
    number(call, "usage", book.usage as i64);
    number(call, "reset_ms", book.reset.0);
}

fn text(call: &Call, name: &str, value: Option<impl AsRef<[u8]>>) {
    call.reply_bytes(Some(name.as_bytes()));
    call.reply_bytes(value.as_ref().map(AsRef::as_ref));
}

fn number(call: &Call, name: &str, value: i64) {
    call.reply_bytes(Some(name.as_bytes()));
    call.reply_integer(value);
}
