//! What a rule argument means: one word that is no algorithm is a name, and all else is written out.

use std::borrow::Cow;

use redis_rl_core::Rule;
use redis_rl_core::grammar::{
    Invalid, MAX_RULE_LEN, RuleReader, kind_named, quoted, with_plain_spaces,
};

use super::error::Error;
use crate::rules::{NamedRule, RuleTable};

pub struct Resolved<'a> {
    pub rule: Cow<'a, Rule>,
    pub named: Option<&'a NamedRule>,
}

#[inline(always)]
pub fn resolve<'a>(
    argument: &[u8],
    rules: &'a RuleTable,
    reader: &mut RuleReader,
) -> Result<Resolved<'a>, Error> {
    let text = argument.trim_ascii();
    if let Some(named) = rules.get_as_spelled(text) {
        return Ok(Resolved::named(named));
    }
    match reader.recall(text) {
        Some(rule) => Ok(Resolved::inline(rule)),
        None => resolve_unfamiliar(text, rules, reader),
    }
}

fn resolve_unfamiliar<'a>(
    text: &[u8],
    rules: &'a RuleTable,
    reader: &mut RuleReader,
) -> Result<Resolved<'a>, Error> {
    let plain = (text.len() <= MAX_RULE_LEN).then(|| with_plain_spaces(text));
    let text = plain.as_deref().unwrap_or(text).trim_ascii();
    let is_one_word = !text.iter().take(MAX_RULE_LEN).any(u8::is_ascii_whitespace);
    if is_one_word && kind_named(text).is_none() {
        let named = rules.get(text).map(Resolved::named);
        return named.ok_or_else(|| Error::unknown_rule(text));
    }
    let within = |error: Invalid| error.within(format_args!("rule {}", quoted(text))).into();
    reader.read(text).map(Resolved::inline).map_err(within)
}

impl<'a> Resolved<'a> {
    fn named(named: &'a NamedRule) -> Self {
        Self {
            rule: Cow::Borrowed(&named.rule),
            named: Some(named),
        }
    }

    fn inline(rule: Rule) -> Self {
        Self {
            rule: Cow::Owned(rule),
            named: None,
        }
    }
}
