//! What the module keeps between calls. None of it is a limiter's state: that is all in keys.

use std::sync::{Mutex, TryLockError};

use lazy_static::lazy_static;

use super::error::Error;
use crate::metrics::Metrics;
use crate::rule::{Invalid, RuleTable, Zones};
use crate::server::Call;
use crate::store::Writer;

/// The default state holds no memory.
#[derive(Default)]
pub struct State {
    pub rules: RuleTable,
    pub workspace: Workspace,
}

/// The parts that a command changes while it borrows rules from the table.
#[derive(Default)]
pub struct Workspace {
    pub zones: Zones,
    pub metrics: Metrics,
    pub writer: Writer,
}

lazy_static! {
    static ref STATE: Mutex<State> = Mutex::default();
}

/// Only the server's main thread comes here. So the lock is held only if another module calls back
/// in from a keyspace event, and waiting for it would hang the server.
#[inline]
pub fn with<T>(action: impl FnOnce(&mut State) -> T) -> Result<T, Invalid> {
    let mut state = match STATE.try_lock() {
        Ok(state) => state,
        Err(TryLockError::Poisoned(after_panic)) => after_panic.into_inner(),
        Err(TryLockError::WouldBlock) => {
            return Err(Invalid::new(
                "the rl module cannot be called from inside one of its own commands",
            ));
        }
    };
    Ok(action(&mut state))
}

/// Runs a handler, which either replies or returns an error having written nothing.
#[inline]
pub fn dispatch(call: &Call, handler: impl FnOnce(&Call, &mut State) -> Result<(), Error>) {
    let handled = with(|state| {
        handler(call, state)
            .inspect_err(|error| state.workspace.metrics.count_error(error.source()))
    });
    if let Err(error) = handled.unwrap_or_else(|invalid| Err(invalid.into())) {
        call.reply_error(error.message());
    }
}

impl State {
    /// All or nothing. A rule that keeps its name keeps its counters.
    pub fn replace_rules(&mut self, text: &[u8]) -> Result<(), Invalid> {
        let rules = RuleTable::parse(text, &mut self.workspace.zones)?;
        let old_positions = rules
            .rules()
            .iter()
            .map(|rule| self.rules.position(&rule.name));
        self.workspace.metrics.renumber_rules(old_positions);
        self.rules = rules;
        Ok(())
    }
}
