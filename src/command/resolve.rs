//! What `key rule cost` means. One word that is no algorithm is a name, and all else is a rule
//! written out.

use redis_rl_core::grammar::{Invalid, quoted, value, with_plain_spaces};
use redis_rl_core::rule::{MAX_RULE_LEN, Recalled, RuleReader, kind_named};
use redis_rl_core::{Kind, Limit, Origin, Rule};

use super::error::Error;
use crate::host::Arg;
use crate::metrics::Source;
use crate::rules::{NamedRule, RuleTable};

#[derive(Clone, Copy)]
pub enum Resolved<'a> {
    Named(&'a NamedRule),
    Inline(Recalled),
    /// A name that has no rule.
    Unknown,
}

/// One limit of a call.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub key: &'a Arg,
    pub rule: Resolved<'a>,
    pub units: u64,
}

/// What to do about a name that has no rule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfUnknown {
    Refuse,
    /// A ticket outlives the rule that it began with.
    GoOn,
}

/// The rule of a command that has only one, and the named rule that it is, if any.
pub fn resolve<'a>(
    argument: &[u8],
    rules: &'a RuleTable,
    reader: &'a mut RuleReader,
) -> Result<(&'a Rule, Option<&'a NamedRule>), Error> {
    reader.tidy();
    match Resolved::of(argument, rules, reader)? {
        Resolved::Named(named) => Ok((&named.rule, Some(named))),
        Resolved::Inline(recalled) => Ok((reader.get(recalled), None)),
        Resolved::Unknown => Err(Error::unknown_rule(argument.trim_ascii())),
    }
}

impl<'a> Resolved<'a> {
    #[inline(always)]
    fn of(text: &[u8], rules: &'a RuleTable, reader: &mut RuleReader) -> Result<Self, Invalid> {
        if let Some(named) = rules.get_as_spelled(text) {
            return Ok(Self::Named(named));
        }
        match reader.recall(text) {
            Some(recalled) => Ok(Self::Inline(recalled)),
            None => Self::of_unfamiliar(text.trim_ascii(), rules, reader),
        }
    }

    #[inline(never)]
    fn of_unfamiliar(
        text: &[u8],
        rules: &'a RuleTable,
        reader: &mut RuleReader,
    ) -> Result<Self, Invalid> {
        let plain = (text.len() <= MAX_RULE_LEN).then(|| with_plain_spaces(text));
        let text = plain.as_deref().unwrap_or(text).trim_ascii();
        let is_one_word = !text.iter().take(MAX_RULE_LEN).any(u8::is_ascii_whitespace);
        if is_one_word && kind_named(text).is_none() {
            return Ok(rules.get(text).map_or(Self::Unknown, Self::Named));
        }
        let recalled = reader.recall(text).map_or_else(|| reader.learn(text), Ok);
        recalled
            .map(Self::Inline)
            .map_err(|error| error.within(format_args!("rule {}", quoted(text))))
    }
}

impl<'a> Request<'a> {
    /// Reads `key rule [units]`.
    #[inline(always)]
    pub fn read(
        args: &'a [Arg],
        units_name: &str,
        if_unknown: IfUnknown,
        rules: &'a RuleTable,
        reader: &mut RuleReader,
    ) -> Result<Self, Error> {
        let (key, text) = (&args[0], args[1].bytes());
        let rule = Resolved::of(text, rules, reader)
            .map_err(|invalid| Error::from(invalid).at_key(key))?;
        if matches!(rule, Resolved::Unknown) && if_unknown == IfUnknown::Refuse {
            return Err(Error::unknown_rule(text.trim_ascii()).at_key(key));
        }
        let mut request = Self {
            key,
            rule,
            units: 1,
        };
        if let Some(units) = args.get(2) {
            let units = value::count(units_name, units.bytes());
            request.units =
                units.map_err(|invalid| request.blame(Error::from(invalid).at_key(key), reader))?;
        }
        Ok(request)
    }

    /// `key` is its key's position in the store.
    #[inline(always)]
    pub fn limit<'r>(&self, key: usize, reader: &'r RuleReader) -> Limit<'r>
    where
        'a: 'r,
    {
        let (parts, origin, scale) = match self.rule {
            Resolved::Named(named) => (named.rule.parts(), Origin::Named, named.scale.as_ref()),
            Resolved::Inline(recalled) => (reader.get(recalled).parts(), Origin::Inline, None),
            Resolved::Unknown => (&[][..], Origin::Named, None),
        };
        Limit {
            key,
            parts,
            origin,
            scale,
            units: self.units,
        }
    }

    /// Where its named rule's counters are.
    #[inline(always)]
    pub fn counters(&self) -> Option<usize> {
        match self.rule {
            Resolved::Named(named) => Some(named.position),
            Resolved::Inline(_) | Resolved::Unknown => None,
        }
    }

    #[inline(always)]
    pub fn source(&self, kind: Kind) -> Source {
        Source {
            kind,
            rule: self.counters(),
        }
    }

    /// Charges an error to its counters.
    #[cold]
    pub fn blame(self, error: Error, reader: &RuleReader) -> Error {
        match self.limit(0, reader).parts.first() {
            Some(part) => error.charged_to(self.source(part.kind())),
            None => error,
        }
    }
}
