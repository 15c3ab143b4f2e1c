//! The rules in force, and looking a name up among them.

use std::sync::Arc;

use redis_rl_core::grammar::NameMap;
use redis_rl_core::{Rule, RuleScale};
use xxhash_rust::xxh64::xxh64;

use super::book::Book;
use super::definition::Definition;

#[derive(Debug)]
pub struct NamedRule {
    /// In lower case.
    pub name: Arc<[u8]>,
    pub words: Arc<[u8]>,
    pub rule: Rule,
    /// Where its counters are.
    pub position: usize,
    /// It may have lapsed.
    pub scale: Option<RuleScale>,
    /// It is from the book, and not from the setting.
    pub is_stored: bool,
}

#[derive(Debug, Default)]
pub struct RuleTable {
    rules: Vec<NamedRule>,
    by_name: NameMap<usize>,
    digest: u64,
    version: u64,
}

impl RuleTable {
    /// A stored rule hides a configured one of the same name.
    pub fn new(configured: &[Definition], book: &Book) -> Self {
        let is_hidden = |name| book.get(name).is_some_and(|stored| stored.rule.is_ok());
        let configured = configured.iter().filter(|rule| !is_hidden(&rule.name));
        let all =
            (configured.map(|rule| (rule, false))).chain(book.rules().map(|rule| (rule, true)));
        let mut table = Self {
            version: book.version(),
            ..Self::default()
        };
        table.rules.reserve(all.size_hint().1.unwrap_or(0));
        let mut line = Vec::new();
        for (definition, is_stored) in all {
            let Ok(rule) = &definition.rule else { continue };
            let Definition { name, words, .. } = definition;
            let position = table.rules.len();
            table.by_name.insert(&definition.spelling, position);
            table.rules.push(NamedRule {
                name: name.clone(),
                words: words.clone(),
                rule: rule.clone(),
                position,
                scale: book.scale(name),
                is_stored,
            });
            line.clear();
            line.extend(name.iter().chain(b"=").chain(&**words));
            line.make_ascii_lowercase();
            table.digest = table.digest.wrapping_add(xxh64(&line, 0));
        }
        table
    }

    /// Of the stored rules.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Order, spacing and letter case do not count. 48 bits, so that a float holds it exactly.
    pub fn digest(&self) -> u64 {
        self.digest >> 16
    }

    /// The configured ones in the order of their text, and then the stored ones by name.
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
