//! Named rules: the text of the `rl.rules` setting, and looking a rule argument up in it.

use std::borrow::Cow;

use xxhash_rust::xxh64::xxh64;

use super::invalid::{Invalid, quoted};
use super::names::{MAX_NAME_LEN, NameMap};
use super::parse::{MAX_RULE_LEN, kind_named, parse_rule};
use super::reader::RuleReader;
use super::words::{is, single_spaced, with_plain_spaces};
use super::zones::Zones;
use crate::limiter::Rule;

const MAX_RULES: usize = 10_000;
const FORM: &str = "write name = rule, as in 'login = sliding 5 1m; api = token 200 100/s'";

#[derive(Debug)]
pub struct NamedRule {
    /// In lower case.
    pub name: Box<[u8]>,
    pub words: Box<[u8]>,
}

#[derive(Debug, Default)]
pub struct RuleTable {
    rules: Vec<NamedRule>,
    /// Each rule, with its position.
    by_name: NameMap<(Rule, usize)>,
    digest: u64,
}

/// A rule argument's meaning, and its position in the table if it is a name.
#[derive(Debug)]
pub struct Resolved<'a> {
    pub rule: Cow<'a, Rule>,
    pub position: Option<usize>,
}

impl RuleTable {
    /// A definition runs to the next `;`, or up to the word before the next `=`. So a line break
    /// may separate two rules or fall inside one.
    pub fn parse(text: &[u8], zones: &mut Zones) -> Result<Self, Invalid> {
        let mut table = Self::default();
        let text = with_plain_spaces(text);
        for part in text.split(|&byte| byte == b';').map(<[u8]>::trim_ascii) {
            let mut pieces = part
                .split(|&byte| byte == b'=')
                .map(<[u8]>::trim_ascii)
                .peekable();
            let mut name = pieces.next().unwrap_or_default();
            if pieces.peek().is_none() && !name.is_empty() {
                return Err(Invalid::argument("definition", part, FORM));
            }
            while let Some(piece) = pieces.next() {
                let (words, next_name) = match pieces.peek() {
                    Some(_) => {
                        piece.split_at(piece.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0))
                    }
                    None => (piece, &[][..]),
                };
                let defined = table.define(name, words, zones);
                defined.map_err(|error| error.within(format_args!("rule {}", quoted(name))))?;
                name = next_name.trim_ascii_start();
            }
        }
        table.digest = table.compute_digest();
        Ok(table)
    }

    fn define(&mut self, name: &[u8], words: &[u8], zones: &mut Zones) -> Result<(), Invalid> {
        let is_visible = |byte: &u8| byte.is_ascii_graphic() || !byte.is_ascii();
        if name.is_empty() || name.len() > MAX_NAME_LEN || !name.iter().all(is_visible) {
            return Err(Invalid::new(format_args!(
                "a name is one word of at most {MAX_NAME_LEN} bytes; {FORM}"
            )));
        }
        if kind_named(name).is_some() || is(name, "clear") {
            return Err(Invalid::new(
                "that name is reserved: it could be read as an inline rule or a keyword",
            ));
        }
        if self.rules.len() == MAX_RULES {
            return Err(Invalid::new(format_args!(
                "there can be at most {MAX_RULES} rules"
            )));
        }
        if self.position(name).is_some() {
            return Err(Invalid::new("that name is defined twice"));
        }
        let words = single_spaced(words, MAX_RULE_LEN);
        self.by_name
            .insert(name, (parse_rule(&words, zones)?, self.rules.len()));
        self.rules.push(NamedRule {
            name: name.to_ascii_lowercase().into(),
            words: words.into(),
        });
        Ok(())
    }

    /// Order, spacing and letter case do not count. 48 bits, so that a float holds it exactly.
    fn compute_digest(&self) -> u64 {
        let hashes = self.rules.iter().map(|rule| {
            xxh64(
                &[&rule.name[..], b"=", &rule.words.to_ascii_lowercase()].concat(),
                0,
            )
        });
        hashes.fold(0, u64::wrapping_add) >> 16
    }

    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// In the order of their definitions.
    pub fn rules(&self) -> &[NamedRule] {
        &self.rules
    }

    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.by_name.get(name).map(|&(_, position)| position)
    }

    /// A rule argument: one word that is no algorithm is a name, and all else is written out.
    #[inline(always)]
    pub fn resolve(
        &self,
        argument: &[u8],
        reader: &mut RuleReader,
    ) -> Result<Resolved<'_>, Invalid> {
        let text = argument.trim_ascii();
        if let Some(named) = self.by_name.get_as_spelled(text) {
            return Ok(Resolved::named(named));
        }
        match reader.recall(text) {
            Some(rule) => Ok(Resolved::inline(rule)),
            None => self.resolve_unfamiliar(text, reader),
        }
    }

    fn resolve_unfamiliar(
        &self,
        text: &[u8],
        reader: &mut RuleReader,
    ) -> Result<Resolved<'_>, Invalid> {
        let plain = (text.len() <= MAX_RULE_LEN).then(|| with_plain_spaces(text));
        let text = plain.as_deref().unwrap_or(text).trim_ascii();
        let is_one_word = !text.iter().take(MAX_RULE_LEN).any(u8::is_ascii_whitespace);
        if is_one_word && kind_named(text).is_none() {
            return self.by_name.get(text).map(Resolved::named).ok_or_else(|| {
                Invalid::new(format_args!(
                    "unknown rule {}: use a name from rl.rules, or write the rule out in one \
                     argument, such as \"sliding 100 1m\"",
                    quoted(text)
                ))
            });
        }
        let rule = reader.read(text).map(Resolved::inline);
        rule.map_err(|error| error.within(format_args!("rule {}", quoted(text))))
    }
}

impl<'a> Resolved<'a> {
    fn named((rule, position): &'a (Rule, usize)) -> Self {
        Self {
            rule: Cow::Borrowed(rule),
            position: Some(*position),
        }
    }

    fn inline(rule: Rule) -> Self {
        Self {
            rule: Cow::Owned(rule),
            position: None,
        }
    }
}
