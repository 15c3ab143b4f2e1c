//! Named rules: the text of the `rl.rules` setting, and looking a name up in it.

use redis_rl_core::grammar::{
    Invalid, MAX_NAME_LEN, MAX_RULE_LEN, NameMap, RuleReader, is, kind_named, quoted,
    single_spaced, with_plain_spaces,
};
use redis_rl_core::{Rule, RuleScale};
use xxhash_rust::xxh64::xxh64;

const MAX_RULES: usize = 10_000;
const FORM: &str = "write name = rule, as in 'login = sliding 5 1m; api = token 200 100/s'";

#[derive(Debug)]
pub struct NamedRule {
    /// In lower case.
    pub name: Box<[u8]>,
    pub words: Box<[u8]>,
    pub rule: Rule,
    /// Where its counters are.
    pub position: usize,
    #[allow(dead_code)]
    pub scale: Option<RuleScale>,
}

#[derive(Debug, Default)]
pub struct RuleTable {
    rules: Vec<NamedRule>,
    by_name: NameMap<usize>,
    digest: u64,
    /// The table of a `CONFIG SET` that the server may yet refuse.
    proposed: Option<Box<Self>>,
}

impl RuleTable {
    /// A definition runs to the next `;`, or up to the word before the next `=`. So a line break
    /// may separate two rules or fall inside one.
    pub fn parse(text: &[u8], reader: &mut RuleReader) -> Result<Self, Invalid> {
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
                let defined = table.define(name, words, reader);
                defined.map_err(|error| error.within(format_args!("rule {}", quoted(name))))?;
                name = next_name.trim_ascii_start();
            }
        }
        table.digest = table.compute_digest();
        Ok(table)
    }

    pub fn propose(&mut self, text: &[u8], reader: &mut RuleReader) -> Result<(), Invalid> {
        self.proposed = Some(Self::parse(text, reader)?.into());
        Ok(())
    }

    pub fn take_proposed(&mut self) -> Option<Self> {
        self.proposed.take().map(|table| *table)
    }

    fn define(
        &mut self,
        name: &[u8],
        words: &[u8],
        reader: &mut RuleReader,
    ) -> Result<(), Invalid> {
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
        let (rule, position) = (reader.parse(&words)?, self.rules.len());
        self.by_name.insert(name, position);
        self.rules.push(NamedRule {
            name: name.to_ascii_lowercase().into(),
            words: words.into(),
            rule,
            position,
            scale: None,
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
        self.by_name.get(name).copied()
    }

    /// Finds a name only as it was defined, or in lower case. Every take by name starts here.
    #[inline(always)]
    pub fn get_as_spelled(&self, name: &[u8]) -> Option<&NamedRule> {
        Some(&self.rules[*self.by_name.get_as_spelled(name)?])
    }

    pub fn get(&self, name: &[u8]) -> Option<&NamedRule> {
        Some(&self.rules[self.position(name)?])
    }
}
