//! Many separate takes in one command. Nothing is written until all are decided, so that a faulty
//! key refuses the whole call, and a key that comes again and again is written once.

use super::change::Change;
use super::limits::{Action, decide_one};
use super::store::{Deadline, Held, Source, Store};
use super::{Refusal, Transaction};
use crate::bytes::Output;
use crate::policy::{Decision, Limit};
use crate::units::Moment;

pub const MAX_EACH: usize = 1000;

/// What is to become of one key.
#[derive(Clone, Debug, Default)]
pub(super) struct Pending {
    change: Option<Change>,
    /// The value after that change, once a later take has needed it.
    draft: Option<Vec<u8>>,
}

/// A store as it will be.
struct Drafts<'s, S> {
    store: &'s S,
    pending: &'s [Pending],
}

impl<'w, S: Store> Transaction<'_, 'w, S> {
    /// Limits may share a key.
    pub fn each(self, limits: &[Limit]) -> Result<&'w [Decision], Refusal> {
        let (store, workspace) = (self.store, self.workspace);
        let mut pending = std::mem::take(&mut workspace.pending);
        pending.resize(
            limits.iter().map(|limit| limit.key + 1).max().unwrap_or(0),
            Pending::default(),
        );
        workspace.output.begin();
        workspace.decisions.clear();
        for (position, limit) in limits.iter().enumerate() {
            let earlier = &mut pending[limit.key];
            if let (Some(change), None) = (&earlier.change, &earlier.draft) {
                let draft = earlier.draft.insert(store.held(limit.key).bytes().into());
                change
                    .as_write(Deadline::Keep, &workspace.output)
                    .apply_to(draft);
            }
            let (drafts, start) = (
                Drafts {
                    store,
                    pending: &pending,
                },
                workspace.output.bytes.len(),
            );
            let (decision, change) = decide_one(&drafts, limit, Action::Take, workspace, self.now)
                .map_err(|fault| fault.at(position))?;
            workspace.decisions.push(decision);
            if let Some(change) = change {
                let pending = &mut pending[limit.key];
                if let Some(draft) = &mut pending.draft {
                    change
                        .as_write(Deadline::Keep, &workspace.output)
                        .apply_to(draft);
                    workspace.output.bytes.truncate(start);
                }
                pending.change = Some(change);
            }
        }
        for (key, pending) in pending.drain(..).enumerate() {
            if let Some(change) = pending.into_change(store.held(key), &mut workspace.output) {
                change.commit(key, store, &workspace.output);
            }
        }
        workspace.pending = pending;
        Ok(&workspace.decisions)
    }
}

impl Pending {
    #[inline]
    fn into_change(self, held: Held, out: &mut Output) -> Option<Change> {
        let mut change = self.change?;
        if let (Change::Write(encoded, _), Some(draft)) = (&mut change, self.draft) {
            encoded.edit = out.between(held.bytes(), &draft, encoded.head_len);
        }
        Some(change)
    }
}

impl<S: Source> Source for Drafts<'_, S> {
    fn name(&self, key: usize) -> &[u8] {
        self.store.name(key)
    }

    #[inline(always)]
    fn held(&self, key: usize) -> Held<'_> {
        match self.pending[key].draft.as_deref() {
            None => self.store.held(key),
            Some([]) => Held::Nothing,
            Some(draft) => Held::String(draft),
        }
    }

    fn deadline(&self, key: usize) -> Option<Moment> {
        self.store.deadline(key)
    }

    fn is_full(&self) -> bool {
        self.store.is_full()
    }
}
