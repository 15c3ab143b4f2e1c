//! The parts of replies: the integers of a decision, and the fields of a map.

use redis_rl_core::{Answer, Decision, Taken};

use crate::host::Call;

const FIELDS: usize = 5;

/// The five fields, and the deciding limit's position if the command has one.
#[inline(always)]
pub fn answer(call: &Call, answer: Answer, position: Option<usize>) {
    call.reply_array(FIELDS + usize::from(position.is_some()));
    fields(call, answer);
    if let Some(position) = position {
        call.reply_integer(position as i64);
    }
}

/// The deciding limit's six integers, and then five for each limit.
pub fn all(call: &Call, taken: Taken) {
    call.reply_array(FIELDS + 1 + FIELDS * taken.limits.len());
    fields(call, taken.answer);
    call.reply_integer(taken.position as i64);
    taken
        .limits
        .iter()
        .for_each(|limit| fields(call, limit.answer));
}

pub fn each(call: &Call, decisions: &[Decision]) {
    call.reply_array(FIELDS * decisions.len());
    decisions
        .iter()
        .for_each(|decision| fields(call, decision.answer));
}

#[inline(always)]
fn fields(call: &Call, answer: Answer) {
    let Answer {
        allowed,
        limit,
        remaining,
        wait_ms,
        reset_ms,
    } = answer;
    call.reply_integers([
        allowed as i64,
        limit as i64,
        remaining as i64,
        wait_ms,
        reset_ms,
    ]);
}

pub fn text_field(call: &Call, name: &str, value: Option<impl AsRef<[u8]>>) {
    call.reply_bytes(Some(name.as_bytes()));
    call.reply_bytes(value.as_ref().map(AsRef::as_ref));
}

pub fn number_field(call: &Call, name: &str, value: i64) {
    call.reply_bytes(Some(name.as_bytes()));
    call.reply_integer(value);
}
