//! What this node has decided: `RL.TOP`, `RL.TALLY` and `INFO rl`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use redis_rl_core::grammar::value;
use redis_rl_core::{Kind, Now};

use super::error::Error;
use super::resolve::resolve;
use super::state::State;
use crate::host::{Arg, Call, Context, InfoSection};
use crate::metrics::{Counters, Source};

const DEFAULT_COUNT: usize = 10;

/// What is escaped in a rule's name, so that no name can pass for part of the INFO format.
const ESCAPED_IN_INFO: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

/// Reads `[count]`.
pub fn count_argument(call: &Call, args: &[Arg]) -> Result<usize, Error> {
    match args {
        [] => Ok(DEFAULT_COUNT),
        [count] => Ok(value::count("count", count.bytes())? as usize),
        _ => Err(Error::arity(call, "[count]")),
    }
}

pub fn top(call: &Call, state: &mut State) -> Result<(), Error> {
    let count = count_argument(call, call.args)?;
    let (caller, now) = (call.context().caller(), Now::from_micros(call.now_us()));
    let top = &mut state.workspace.metrics.top;
    let keys = top.most_denied(count, now.ms.0, |key| caller.may_read(key));
    call.reply_array(keys.len());
    for (key, denials) in keys {
        call.reply_array(2);
        call.reply_bytes(Some(key));
        call.reply_integer(denials.try_into().unwrap_or(i64::MAX));
    }
    Ok(())
}

pub fn tally(call: &Call, State { rules, workspace }: &mut State) -> Result<(), Error> {
    let (rule, named) = resolve(call.args[1].bytes(), rules, &mut workspace.reader)?;
    let source = Source {
        kind: rule.kind(),
        rule: named.map(|named| named.position),
    };
    let denials = value::count("denials", call.args[2].bytes())?;
    let now = Now::from_micros(call.now_us());
    workspace
        .metrics
        .tally(source, call.args[0].bytes(), denials, now.ms.0);
    call.reply_ok();
    Ok(())
}

pub fn watch_eviction(context: Context, state: &mut State) {
    let setting = |name| context.server_info(c"memory", name).unwrap_or_default();
    let maxmemory = setting(c"maxmemory").parse().unwrap_or(0);
    let eviction = &mut state.workspace.metrics.eviction;
    if let Some(warning) = eviction.observe(maxmemory, setting(c"maxmemory_policy")) {
        context.warn(&warning);
    }
}

pub fn info(State { rules, workspace }: &State, section: &InfoSection) {
    let metrics = &workspace.metrics;
    for (name, count) in metrics.total.fields() {
        section.field(name, count);
    }
    section.field("rules", rules.rules().len());
    section.field("rules_digest", rules.digest());
    section.field("rules_version", rules.version());
    section.field("evictable", u8::from(metrics.eviction.can_evict()));

    let line = |counters: &Counters| {
        counters
            .fields()
            .map(|(name, count)| format!("{name}={count}"))
            .join(",")
    };
    for (kind, counters) in Kind::ALL.iter().zip(&metrics.by_algorithm) {
        section.field(&format!("algorithm_{}", kind.name()), line(counters));
    }
    for rule in rules.rules() {
        let counters = &metrics.by_rule[rule.position];
        section.field(
            &format!("rule_{}", percent_encode(&rule.name, ESCAPED_IN_INFO)),
            line(counters),
        );
    }
}
