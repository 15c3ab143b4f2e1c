//! The rules in force, and looking a name up among them.

use std::sync::Arc;

use redis_rl_core::grammar::NameMap;
use redis_rl_core::{Rule, RuleScale};
use xxhash_rust::xxh64::xxh64;

use super::book::Book;
use super::definition::Definition;

/// The index is built afresh once most of its names, and at least this many, have no rule.
const SPARE_NAMES: usize = 1000;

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

/// A name keeps its position when its rule changes or goes, so that an edit does not have to index
/// every name again.
#[derive(Debug, Default)]
pub struct RuleTable {
    by_position: Vec<Option<NamedRule>>,
    by_name: NameMap<usize>,
    /// How many spellings `by_name` was given, those of rules that have gone included.
    indexed: usize,
    /// The positions of the rules in force.
    order: Vec<usize>,
    digest: u64,
    version: u64,
}

impl RuleTable {
    /// Puts these rules in force. A stored rule hides a configured one of the same name. For each
    /// position, this returns where its rule stood before, if it did.
    pub fn update(&mut self, configured: &[Definition], book: &Book) -> Vec<Option<usize>> {
        let is_cluttered = self.indexed > 2 * self.order.len() + SPARE_NAMES;
        let discarded = is_cluttered.then(|| std::mem::take(self));
        let is_hidden = |name| book.get(name).is_some_and(|stored| stored.rule.is_ok());
        let configured = configured.iter().filter(|rule| !is_hidden(&rule.name));
        let all =
            (configured.map(|rule| (rule, false))).chain(book.rules().map(|rule| (rule, true)));

        let old_order = std::mem::take(&mut self.order);
        let mut old_positions = vec![None; self.by_position.len()];
        for (new, is_stored) in all {
            let Ok(rule) = &new.rule else { continue };
            let position = self.index(&new.spelling);
            self.order.push(position);
            old_positions.resize(self.by_position.len(), None);
            let old = &mut self.by_position[position];
            old_positions[position] = match &discarded {
                Some(table) => table.get(&new.name),
                None => old.as_ref(),
            }
            .map(|old| old.position);
            let scale = book.scale(&new.name);
            match old {
                Some(old) if Arc::ptr_eq(&old.words, &new.words) => old.scale = scale,
                _ => {
                    let named = NamedRule {
                        name: new.name.clone(),
                        words: new.words.clone(),
                        rule: rule.clone(),
                        position,
                        scale,
                        is_stored,
                    };
                    self.put(position, Some(named));
                }
            }
        }
        for gone in old_order
            .into_iter()
            .filter(|&at| old_positions[at].is_none())
        {
            self.put(gone, None);
        }
        self.version = book.version();
        old_positions
    }

    fn index(&mut self, spelling: &[u8]) -> usize {
        if let Some(&position) = self.by_name.get_as_spelled(spelling) {
            return position;
        }
        let position = self.by_name.get(spelling).copied().unwrap_or_else(|| {
            self.by_position.push(None);
            self.by_position.len() - 1
        });
        self.by_name.insert(spelling, position);
        self.indexed += 1;
        position
    }

    fn put(&mut self, position: usize, new: Option<NamedRule>) {
        self.digest = self.digest.wrapping_add(new.as_ref().map_or(0, hash));
        let old = std::mem::replace(&mut self.by_position[position], new);
        self.digest = self.digest.wrapping_sub(old.as_ref().map_or(0, hash));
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
    pub fn rules(&self) -> impl ExactSizeIterator<Item = &NamedRule> {
        let rule = |&at: &usize| self.by_position[at].as_ref().expect("it is in force");
        self.order.iter().map(rule)
    }

    /// Finds a name only as it was defined, or in lower case. Every take by name starts here.
    #[inline(always)]
    pub fn get_as_spelled(&self, name: &[u8]) -> Option<&NamedRule> {
        self.by_position[*self.by_name.get_as_spelled(name)?].as_ref()
    }

    pub fn get(&self, name: &[u8]) -> Option<&NamedRule> {
        self.by_position[*self.by_name.get(name)?].as_ref()
    }
}

fn hash(rule: &NamedRule) -> u64 {
    let mut line = [&rule.name[..], b"=", &rule.words].concat();
    line.make_ascii_lowercase();
    xxh64(&line, 0)
}
