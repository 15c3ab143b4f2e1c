//! What operators read: `RL.RULES`, `RL.TOP` and `INFO rl`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::error::Error;
use super::state::State;
use crate::host::{Call, InfoSection};
use crate::metrics::Counters;
use redis_rl_core::grammar::value;
use redis_rl_core::limiter::{Kind, Now};

const DEFAULT_TOP: u64 = 10;

/// What is escaped in a rule's name, so that no name can pass for part of the INFO format.
const ESCAPED_IN_INFO: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

pub fn rules(call: &Call, state: &mut State) -> Result<(), Error> {
    call.reply_map(state.rules.rules().len());
    for rule in state.rules.rules() {
        call.reply_bytes(Some(&rule.name));
        call.reply_bytes(Some(&rule.words));
    }
    Ok(())
}

pub fn top(call: &Call, state: &mut State) -> Result<(), Error> {
    let count = match call.args {
        [] => DEFAULT_TOP,
        [count] => value::count("count", count.bytes())?,
        _ => return Err(Error::arity(call, "[count]")),
    };
    let now = Now::from_micros(call.now_us());
    let keys = state
        .workspace
        .metrics
        .top
        .most_denied(count as usize, now.ms, |_| true);
    call.reply_array(keys.len());
    for (key, denials) in keys {
        call.reply_array(2);
        call.reply_bytes(Some(key));
        call.reply_integer(denials.try_into().unwrap_or(i64::MAX));
    }
    Ok(())
}

pub fn info(State { rules, workspace }: &State, section: &InfoSection) {
    let metrics = &workspace.metrics;
    for (name, count) in metrics.total.fields() {
        section.field(name, count);
    }
    section.field("rules", rules.rules().len());
    section.field("rules_digest", rules.digest());

    let line = |counters: &Counters| {
        counters
            .fields()
            .map(|(name, count)| format!("{name}={count}"))
            .join(",")
    };
    for (kind, counters) in Kind::ALL.iter().zip(&metrics.by_algorithm) {
        section.field(&format!("algorithm_{}", kind.name()), line(counters));
    }
    for (rule, counters) in rules.rules().iter().zip(&metrics.by_rule) {
        section.field(
            &format!("rule_{}", percent_encode(&rule.name, ESCAPED_IN_INFO)),
            line(counters),
        );
    }
}
