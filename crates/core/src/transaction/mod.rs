//! The one path of every command: read the keys, put each under its rule, decide, encode, and only
//! then write. An error therefore leaves no half of a call behind.

mod change;
mod each;
mod limits;
mod loading;
mod memory;
mod settings;
mod staging;
mod store;
mod tickets;

use crate::bytes::Output;
use crate::policy::{Decision, Fault};
use crate::rule::RuleReader;
use crate::units::Now;

pub use each::MAX_EACH;
pub use limits::{Action, MAX_KEYS, Taken};
pub use loading::standing;
pub use memory::{Memory, MemoryKeys};
pub use store::{Deadline, Held, Patches, Source, Store, Write};

/// One command on the keys of a store.
pub struct Transaction<'s, 'w, S> {
    pub store: &'s mut S,
    pub workspace: &'w mut Workspace,
    pub now: Now,
}

/// What is kept from one transaction to the next, so that a steady call allocates nothing.
#[derive(Debug)]
pub struct Workspace {
    output: Output,
    overrides: RuleReader,
    decisions: Vec<Decision>,
    pending: Vec<each::Pending>,
    serial: u64,
}

/// Why nothing was done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The position of the limit at fault. `None` for a ticket, or a command's only key.
    pub limit: Option<usize>,
    pub fault: Fault,
}

impl Default for Workspace {
    fn default() -> Self {
        Self {
            output: Output::default(),
            overrides: RuleReader::of_stored_rules(),
            decisions: Vec::new(),
            pending: Vec::new(),
            serial: 0,
        }
    }
}

impl Workspace {
    /// Differs from one call to the next, from one start to the next, and between nodes.
    fn unique(&mut self, now: Now) -> u64 {
        self.serial = self.serial.wrapping_add(1);
        (now.us as u64).wrapping_add(self.serial.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

impl Fault {
    fn at(self, limit: usize) -> Refusal {
        Refusal {
            limit: Some(limit),
            fault: self,
        }
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self { limit: None, fault }
    }
}
