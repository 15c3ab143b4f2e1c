//! Reading rules, with a memory of the ones that were written out lately.

use arrayvec::ArrayVec;

use super::invalid::Invalid;
use super::parse::parse_rule;
use super::zones::Zones;
use crate::limiter::Rule;

const REMEMBERED: usize = 800;
const REMEMBERED_LEN: usize = 60;

/// An application sends the same few texts again and again, and parsing one costs as much as
/// deciding on it.
#[derive(Debug, Default)]
pub struct RuleReader {
    pub zones: Zones,
    recent: foldhash::HashMap<ArrayVec<u8, REMEMBERED_LEN>, Rule>,
}

impl RuleReader {
    #[inline(always)]
    pub fn recall(&self, text: &[u8]) -> Option<Rule> {
        self.recent.get(text).cloned()
    }

    /// Reads a rule without remembering its text.
    pub fn parse(&mut self, text: &[u8]) -> Result<Rule, Invalid> {
        parse_rule(text, &mut self.zones)
    }

    pub fn read(&mut self, text: &[u8]) -> Result<Rule, Invalid> {
        if let Some(rule) = self.recall(text) {
            return Ok(rule);
        }
        let rule = parse_rule(text, &mut self.zones)?;
        if let Ok(text) = text.try_into() {
            if self.recent.len() == REMEMBERED {
                self.recent.clear();
            }
            self.recent.insert(text, rule.clone());
        }
        Ok(rule)
    }
}
