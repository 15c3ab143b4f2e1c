//! What a call comes to, and which of several limits speaks for it.

use crate::algorithms::Kind;
use crate::units::MAX_COUNT;

/// The five fields of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    /// 1 or 0, or the units that were granted.
    pub allowed: u64,
    pub limit: u64,
    pub remaining: u64,
    pub wait_ms: i64,
    pub reset_ms: i64,
}

impl Answer {
    pub const NEVER: i64 = -1;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub denied: bool,
    pub shadow_denied: bool,
    pub started_ban: bool,
}

/// What one limit, or one part of its rule, says of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub answer: Answer,
    pub outcome: Outcome,
    pub kind: Kind,
    pub(super) is_shadow: bool,
}

impl Decision {
    pub(super) const UNLIMITED: Self = Self {
        answer: Answer {
            allowed: 1,
            limit: MAX_COUNT,
            remaining: MAX_COUNT,
            wait_ms: 0,
            reset_ms: 0,
        },
        outcome: Outcome {
            denied: false,
            shadow_denied: false,
            started_ban: false,
        },
        kind: Kind::Unlimited,
        is_shadow: false,
    };

    /// The one that decides for both, with the longer wait if they admit, and whether that is
    /// `next`. A tie goes to the first.
    #[inline(always)]
    pub(crate) fn join(self, next: Self) -> (Self, bool) {
        let is_next = next.outranks(&self);
        let mut joint = if is_next { next } else { self };
        if !joint.outcome.denied {
            joint.answer.wait_ms = self.answer.wait_ms.max(next.answer.wait_ms);
        }
        joint.outcome.shadow_denied = self.outcome.shadow_denied || next.outcome.shadow_denied;
        joint.outcome.started_ban = self.outcome.started_ban || next.outcome.started_ban;
        (joint, is_next)
    }

    /// An enforced limit before a shadow and a denial before an admission. Then of two denials the
    /// longer wait, and of two admissions the smaller share left.
    #[inline]
    fn outranks(&self, other: &Self) -> bool {
        let class = |decision: &Self| (!decision.is_shadow, decision.outcome.denied);
        let share = |a: &Answer, b: &Answer| u128::from(a.remaining) * u128::from(b.limit.max(1));
        let (this, that) = (&self.answer, &other.answer);
        if class(self) != class(other) {
            class(self) > class(other)
        } else if self.outcome.denied {
            // As an unsigned number, `NEVER` is the longest.
            this.wait_ms as u64 > that.wait_ms as u64
        } else {
            share(this, that) < share(that, this)
        }
    }
}
