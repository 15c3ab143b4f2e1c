//! What a ticket remembers of the call that began it.

use smallvec::SmallVec;

use crate::algorithms::Kind;
use crate::algorithms::breaker::Pass;
use crate::algorithms::bucket::Draught;
use crate::algorithms::concurrent::Lease;
use crate::units::{Moment, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub began: Moment,
    /// When the call's wait is over.
    pub leaves: Moment,
    /// From the last BEGIN or RENEW until it lapses.
    pub span: Span,
    pub receipts: SmallVec<[Receipt; 2]>,
}

/// What one key gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// A hash of the key's name.
    pub key: u64,
    pub units: u64,
    /// Its rule had a name, which may be gone by the end.
    pub is_named: bool,
    /// A shadow call, whose units no other books have or inherit.
    pub is_shadow: bool,
    pub stubs: SmallVec<[Stub; 2]>,
}

/// What one of the key's books gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stub {
    Units {
        kind: Kind,
        mark: u64,
    },
    Parts {
        kind: Kind,
        mark: u64,
        draught: Draught,
    },
    Lease(Lease),
    Pass(Pass),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Ok,
    Failed,
    Cancelled,
}
