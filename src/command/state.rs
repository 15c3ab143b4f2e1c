//! What the module keeps between calls. None of it is a limiter's state: that is all in keys.

use lazy_static::lazy_static;

use crate::host::{KeyRing, Running, Shared};
use crate::metrics::Metrics;
use crate::rules::RuleTable;
use redis_rl_core::grammar::Invalid;
use redis_rl_core::rule::{CallReader, RuleReader};

/// The default state holds no memory.
#[derive(Default)]
pub struct State {
    pub rules: RuleTable,
    pub workspace: Workspace,
}

/// The parts that a command changes while it borrows rules from the table.
#[derive(Default)]
pub struct Workspace {
    pub reader: RuleReader,
    pub metrics: Metrics,
    pub calls: CallReader,
    pub ring: KeyRing,
    pub core: redis_rl_core::Workspace,
}

lazy_static! {
    static ref STATE: Shared<State> = Shared::default();
}

/// Fails only if another module calls back in from a keyspace event.
#[inline(always)]
pub fn with<T>(running: Running, action: impl FnOnce(&mut State) -> T) -> Result<T, Invalid> {
    let nested =
        || Invalid::new("the rl module cannot be called from inside one of its own commands");
    STATE.with(running, action).ok_or_else(nested)
}
