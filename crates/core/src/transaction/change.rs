//! A write that is ready, and the deadline that goes with it.

use super::store::{Deadline, Patches, Store, Write};
use crate::bytes::{Edit, Output};
use crate::format::{Encoded, Stored};
use crate::policy::{Lifetime, Record};
use crate::units::{Millis, Moment, Now};

/// A key may outlive its record by up to a second. A new deadline uses most of that, so a busy
/// key's deadline moves about once a second instead of on every call.
const SLACK: Millis = Millis(900);
const MAX_SLACK: Millis = Millis(999);

/// Its bytes are in the `Output` that it was encoded to.
#[derive(Clone, Debug)]
pub enum Change {
    Delete,
    Write(Encoded, Expiry),
}

#[derive(Clone, Copy, Debug)]
pub enum Expiry {
    Never,
    SoonAfter(Moment),
    At(Moment),
}

impl Change {
    /// `None` if there is nothing to write. `stored` is the value that the record came from.
    #[inline(always)]
    pub fn of<'a, S: Stored<'a>>(
        record: &Record<'a, S>,
        stored: &[u8],
        now: Now,
        out: &mut Output,
    ) -> Option<Self> {
        if !record.is_changed {
            return None;
        }
        let expiry = match record.lifetime(now) {
            Lifetime::Over => return (!stored.is_empty()).then_some(Self::Delete),
            Lifetime::For(length) => Expiry::SoonAfter(now.ms + length),
            Lifetime::Forever => Expiry::Never,
        };
        Some(Self::Write(S::encode(record, stored, now, out), expiry))
    }

    #[inline(always)]
    pub fn outgrows(&self, stored: &[u8]) -> bool {
        matches!(self, Self::Write(encoded, _) if encoded.len > stored.len())
    }

    #[inline(always)]
    pub fn commit(&self, key: usize, store: &mut impl Store, out: &Output) {
        let deadline = match self {
            Self::Delete => Deadline::Keep,
            Self::Write(_, expiry) => expiry.deadline(store.deadline(key)),
        };
        store.write(key, self.as_write(deadline, out));
    }

    #[inline(always)]
    pub fn as_write<'o>(&self, deadline: Deadline, out: &'o Output) -> Write<'o> {
        let Self::Write(encoded, _) = self else {
            return Write::Delete;
        };
        match encoded.edit.clone() {
            Edit::Replace(value) => Write::Set(&out.bytes[value], deadline),
            Edit::Patch(patches) => Write::Patch(
                Patches {
                    patches: &out.patches[patches],
                    bytes: &out.bytes,
                },
                deadline,
            ),
        }
    }
}

impl Expiry {
    #[inline(always)]
    fn deadline(self, current: Option<Moment>) -> Deadline {
        match (self, current) {
            (Self::Never, None) => Deadline::Keep,
            (Self::Never, Some(_)) => Deadline::Remove,
            (Self::SoonAfter(end), Some(current))
                if end < current && current <= end + MAX_SLACK =>
            {
                Deadline::Keep
            }
            (Self::SoonAfter(end), _) => Deadline::At(end + SLACK),
            (Self::At(moment), _) => Deadline::At(moment),
        }
    }
}
