//! Reading rules, with a memory of the ones that were written out lately.

use super::parse::parse_rule;
use super::part::Rule;
use crate::grammar::Invalid;
use crate::grammar::value::Reading;

const REMEMBERED: usize = 3500;
const REMEMBERED_LEN: usize = 160;

/// An application sends the same few texts again and again, and parsing one costs more than
/// deciding on it.
#[derive(Debug, Default)]
pub struct RuleReader {
    reading: Reading,
    rules: Vec<Rule>,
    by_text: foldhash::HashMap<Box<[u8]>, Recalled>,
}

/// Stands for a rule until the reader's next `tidy`, so that a command can read several and then
/// borrow them all.
#[derive(Clone, Copy, Debug)]
pub struct Recalled(usize);

impl RuleReader {
    pub(crate) fn of_stored_rules() -> Self {
        Self {
            reading: Reading::Literal,
            ..Self::default()
        }
    }

    /// Reads a rule without remembering it.
    pub fn parse(&self, text: &[u8]) -> Result<Rule, Invalid> {
        parse_rule(text, self.reading)
    }

    /// Reads one rule, as a command that needs no other does.
    pub fn read(&mut self, text: &[u8]) -> Result<&Rule, Invalid> {
        self.tidy();
        let recalled = self.recall(text).map_or_else(|| self.learn(text), Ok)?;
        Ok(self.get(recalled))
    }

    /// Forgets everything once there is too much. Call it before a command's first rule.
    #[inline]
    pub fn tidy(&mut self) {
        if self.rules.len() >= REMEMBERED {
            self.forget();
        }
    }

    #[cold]
    fn forget(&mut self) {
        self.rules.clear();
        self.by_text.clear();
    }

    #[inline]
    pub fn recall(&self, text: &[u8]) -> Option<Recalled> {
        self.by_text.get(text).copied()
    }

    pub fn learn(&mut self, text: &[u8]) -> Result<Recalled, Invalid> {
        let recalled = Recalled(self.rules.len());
        self.rules.push(self.parse(text)?);
        if text.len() <= REMEMBERED_LEN {
            self.by_text.insert(text.into(), recalled);
        }
        Ok(recalled)
    }

    #[inline]
    pub fn get(&self, recalled: Recalled) -> &Rule {
        &self.rules[recalled.0]
    }
}
