//! Encoding what a call changed, within the memory that the store has.

use smallvec::SmallVec;

use super::Refusal;
use super::change::Change;
use super::store::Source;
use crate::bytes::Output;
use crate::format::Stored;
use crate::policy::{Account, Fault, Limit};
use crate::units::Now;

/// The writes of a call, in the order of its limits.
pub type Changes = SmallVec<[Option<Change>; 4]>;

/// Where a call's accounts are encoded to.
pub struct Staging<'s, S> {
    pub source: &'s S,
    pub limits: &'s [Limit<'s>],
    pub changes: &'s mut [Option<Change>],
    pub out: &'s mut Output,
    pub now: Now,
}

/// What a write is for, which says what becomes of it if it needs more memory than the store has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// The call is refused.
    Usage,
    /// The denial stands without it, since callers take an error for an outage and may let the call
    /// through.
    Denial,
    /// It is made all the same.
    Release,
}

impl Need {
    #[inline(always)]
    pub fn of(admitted: bool) -> Self {
        if admitted { Self::Usage } else { Self::Denial }
    }
}

impl<T: Source> Staging<'_, T> {
    /// Encodes each account that changed.
    #[inline(always)]
    pub fn stage<'a, S: Stored<'a>>(
        &mut self,
        accounts: &mut [Account<'a, S>],
        need: Need,
    ) -> Result<(), Refusal> {
        let mut grows = false;
        for (index, account) in accounts.iter().enumerate() {
            let stored = self.source.held(self.limits[index].key).bytes();
            let change = Change::of(&account.record, stored, self.now, self.out);
            grows |= change
                .as_ref()
                .is_some_and(|change| change.outgrows(stored));
            self.changes[index] = change;
        }
        if grows && need != Need::Release && self.source.is_full() {
            if need == Need::Usage {
                return Err(Fault::Full.at(0));
            }
            for (index, account) in accounts.iter_mut().enumerate() {
                self.changes[index] = None;
                account.withdraw_bans();
            }
        }
        Ok(())
    }
}
