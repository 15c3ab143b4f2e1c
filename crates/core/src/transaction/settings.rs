//! What an operator does to the store's first key, with no rule to judge by.

use super::change::Change;
use super::store::Store;
use super::{Refusal, Transaction, loading};
use crate::policy::{Any, Fault, Record, Report, Summary};
use crate::units::{Millis, Now};

impl<S: Store> Transaction<'_, '_, S> {
    /// `None` if the key has nothing to remember.
    pub fn inspect(self) -> Result<Option<Summary>, Refusal> {
        let mut record = Record::empty();
        loading::load(self.store.held(0), self.now, &mut record)?;
        Ok(record.summary(self.now))
    }

    /// Returns whether there was any usage, ban or strike to forget.
    pub fn reset(self) -> Result<bool, Refusal> {
        self.update(&[], |record, _, _| record.reset())
    }

    pub fn ban(self, length: Millis) -> Result<(), Refusal> {
        self.update(&[], |record, _, now| record.ban(length, now))
    }

    /// Returns whether there was any ban or strike to lift.
    pub fn unban(self) -> Result<bool, Refusal> {
        self.update(&[], |record, _, _| record.unban())
    }

    /// `words` are those of a valid rule. Without a length the override is permanent.
    pub fn set_override(self, words: &[u8], length: Option<Millis>) -> Result<(), Refusal> {
        self.update(words, |record, words, now| {
            record.set_override(words, length, now)
        })
    }

    pub fn clear_overrides(self) -> Result<(), Refusal> {
        self.update(&[], |record, _, _| record.clear_overrides())
    }

    /// Returns the new scale in percent.
    pub fn adapt(self, report: Report, length: Millis) -> Result<u64, Refusal> {
        self.update(&[], |record, _, now| record.adapt(report, length, now))
    }

    /// `words` are lent to `edit` for as long as the record lives.
    fn update<T>(
        self,
        words: &[u8],
        edit: impl for<'r> FnOnce(&mut Record<'r, Any>, &'r [u8], Now) -> T,
    ) -> Result<T, Refusal> {
        let (held, out) = (self.store.held(0), &mut self.workspace.output);
        let change;
        let result = {
            let mut record = Record::empty();
            loading::load(held, self.now, &mut record)?;
            let result = edit(&mut record, words, self.now);
            out.begin();
            change = Change::of(&record, held.bytes(), self.now, out);
            result
        };
        if let Some(change) = change {
            if change.outgrows(held.bytes()) && self.store.is_full() {
                return Err(Fault::Full.into());
            }
            change.commit(0, self.store, out);
        }
        Ok(result)
    }
}
