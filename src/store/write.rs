//! Writing a record to its key: value, deadline, replication and notification.

use crate::host::{Arg, Call, Deadline, Key};
use redis_rl_core::format::{self, Edit, MAX_LEN};
use redis_rl_core::limiter::{Lifetime, Now, Record};

/// A key may outlive its record by up to a second. A new deadline uses most of that, so a busy
/// key's deadline moves about once a second instead of on every call.
const SLACK_MS: i64 = 900;
const MAX_SLACK_MS: i64 = 999;

/// Up to this length, one `SET` costs less than the patches and deadline that it stands for.
const SHORT_VALUE_LEN: usize = 128;

/// A write that is ready. Its bytes are in the `Writer` that planned it.
pub enum Plan {
    Delete,
    Write { edit: Edit, expires_ms: Option<i64> },
}

impl Plan {
    #[inline(always)]
    pub fn announce(&self, call: &Call, key: &Arg) {
        match self {
            Self::Delete => call.announce_delete(key),
            Self::Write { .. } => call.announce_write(key),
        }
    }
}

/// Keeps its buffer from call to call, so that a write allocates nothing.
#[derive(Default)]
pub struct Writer {
    buffer: Vec<u8>,
}

impl Writer {
    /// Drops the bytes of earlier plans. Call it before a command's first plan.
    #[inline(always)]
    pub fn begin(&mut self) {
        self.buffer.clear();
        self.buffer.shrink_to(MAX_LEN);
    }

    /// `None` if there is nothing to write. `stored` is the value that the record was loaded from.
    #[inline(always)]
    pub fn plan(&mut self, record: &Record, stored: &[u8], now: Now) -> Option<Plan> {
        let expires_ms = match record.lifetime(now) {
            Lifetime::Over => return (!stored.is_empty()).then_some(Plan::Delete),
            Lifetime::Millis(millis) => Some(now.ms + millis),
            Lifetime::Forever => None,
        };
        let edit = format::encode(record, stored, now, &mut self.buffer);
        Some(Plan::Write { edit, expires_ms })
    }

    /// Follow it with `Plan::announce`.
    #[inline(always)]
    pub fn commit(&self, mut key: Key, plan: &Plan) {
        let &Plan::Write {
            ref edit,
            expires_ms,
        } = plan
        else {
            key.replicate_delete();
            return key.delete();
        };
        let deadline = match (key.deadline_ms(), expires_ms) {
            (None, None) => Deadline::Keep,
            (Some(_), None) => Deadline::Remove,
            (Some(deadline_ms), Some(expires_ms))
                if (1..=MAX_SLACK_MS).contains(&(deadline_ms - expires_ms)) =>
            {
                Deadline::Keep
            }
            (_, Some(expires_ms)) => Deadline::At(expires_ms + SLACK_MS),
        };
        match edit.clone() {
            Edit::Replace(value) => {
                let value = &self.buffer[value];
                key.resize(value.len());
                key.bytes_mut().copy_from_slice(value);
                key.replicate_set(value, deadline);
            }
            Edit::Patch {
                head,
                slots,
                slots_offset,
            } => {
                let patches = [(0, &self.buffer[head]), (slots_offset, &self.buffer[slots])];
                patch(&mut key, &patches, deadline);
            }
        }
        key.close_with(deadline);
    }
}

#[inline(always)]
fn patch(key: &mut Key, patches: &[(usize, &[u8])], deadline: Deadline) {
    let patches = patches.iter().filter(|(_, bytes)| !bytes.is_empty());
    let value = key.bytes_mut();
    for &(offset, bytes) in patches.clone() {
        value[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    // SET also removes a deadline, which is too rare to depend on PERSIST for.
    if value.len() <= SHORT_VALUE_LEN || deadline == Deadline::Remove {
        return key.replicate_set(key.bytes(), deadline);
    }
    for &(offset, bytes) in patches {
        key.replicate_setrange(offset, bytes);
    }
    if let Deadline::At(deadline_ms) = deadline {
        key.replicate_deadline(deadline_ms);
    }
}
