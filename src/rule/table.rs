//! Named rules: the text of the `rl.rules` setting, and looking a rule argument up in it.

use std::borrow::Cow;

use xxhash_rust::xxh64::xxh64;

use super::invalid::{Invalid, quoted};
use super::names::{MAX_NAME_LEN, NameMap};
use super::parse::{MAX_RULE_LEN, kind_named, parse_rule};
use super::words::{is, single_spaced};
use super::zones::Zones;
use crate::limiter::Rule;

const MAX_RULES: usize = 10_000;
const FORM: &str = "write name = rule, as in 'login = sliding 5 1m; api = token 200 100/s'";

#[derive(Debug)]
pub struct NamedRule {
    /// In lower case.
    pub name: Box<[u8]>,
    pub words: Box<[u8]>,
    rule: Rule,
}

#[derive(Debug, Default)]
pub struct RuleTable {
    rules: Vec<NamedRule>,
    positions: NameMap<usize>,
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
            let message =
                format_args!("a name is one word of at most {MAX_NAME_LEN} bytes; {FORM}");
            return Err(Invalid::new(message));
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
        if self.positions.insert(name, self.rules.len()).is_some() {
            return Err(Invalid::new("that name is defined twice"));
        }
        let words = single_spaced(words, MAX_RULE_LEN);
        self.rules.push(NamedRule {
            name: name.to_ascii_lowercase().into(),
            rule: parse_rule(&words, zones)?,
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
        self.positions.get(name).copied()
    }

    /// A rule argument: one word that is no algorithm is a name, and all else is written out.
    #[inline]
    pub fn resolve(&self, argument: &[u8], zones: &mut Zones) -> Result<Resolved<'_>, Invalid> {
        let text = argument.trim_ascii();
        let is_one_word = !text.iter().take(MAX_RULE_LEN).any(u8::is_ascii_whitespace);
        if is_one_word {
            if let Some(position) = self.position(text) {
                return Ok(Resolved {
                    rule: Cow::Borrowed(&self.rules[position].rule),
                    position: Some(position),
                });
            }
            if kind_named(text).is_none() {
                return Err(Invalid::new(format_args!(
                    "unknown rule {}: use a name from rl.rules, or write the rule out in one \
                     argument, such as \"sliding 100 1m\"",
                    quoted(text)
                )));
            }
        }
        match parse_rule(text, zones) {
            Ok(rule) => Ok(Resolved {
                rule: Cow::Owned(rule),
                position: None,
            }),
            Err(error) => Err(error.within(format_args!("rule {}", quoted(text)))),
        }
    }
}
