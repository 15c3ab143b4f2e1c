//! `RL.INFO`.

use redis_rl_core::{BookSummary, Millis};

use super::error::Error;
use super::keys::on_key;
use super::reply::{number_field, text_field};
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
    text_field(call, "algorithm", last.map(|book| book.kind.name()));
    number_field(call, "usage", last.map_or(0, |book| book.usage as i64));
    number_field(
        call,
        "reset_ms",
        last.map_or(Millis::ZERO, |book| book.reset)
            .max(summary.ban)
            .0,
    );
    number_field(call, "ban", summary.ban.0);
    text_field(call, "override", rule_override.map(|(words, _)| words));
    number_field(
        call,
        "override_ms",
        rule_override.map_or(0, |(_, left)| left.map_or(-1, |left| left.0)),
    );
    number_field(call, "scale", summary.scale_percent as i64);
    number_field(call, "scale_ms", summary.scale_left.0);
    call.reply_bytes(Some(b"books"));
    call.reply_array(summary.books.len());
    summary.books.iter().for_each(|book| describe(call, book));
    text_field(
        call,
        "state",
        summary
            .books
            .iter()
            .find_map(|book| book.state)
            .map(|state| state.name()),
    );
    text_field(call, "permanent_override", summary.permanent_override);
    number_field(call, "strikes", summary.strikes.into());
    Ok(())
}

fn describe(call: &Call, book: &BookSummary) {
    call.reply_map(4);
    text_field(call, "algorithm", Some(book.kind.name()));
    text_field(call, "pace", book.pace.as_ref());
    number_field(call, "usage", book.usage as i64);
    number_field(call, "reset_ms", book.reset.0);
}
