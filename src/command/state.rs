//! What the module keeps between calls. None of it is a limiter's state: that is all in keys.

use lazy_static::lazy_static;

use super::error::Error;
use crate::host::{Call, Running, Shared};
use crate::metrics::Metrics;
use crate::rules::RuleTable;
use crate::store::Writer;
use redis_rl_core::grammar::{Invalid, RuleReader};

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
    pub writer: Writer,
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

/// Runs a handler, which either replies or returns an error having written nothing.
#[inline(always)]
pub fn dispatch(call: &Call, handler: impl FnOnce(&Call, &mut State) -> Result<(), Error>) {
    let handled = with(call.context().running(), |state| {
        handler(call, state)
            .inspect_err(|error| state.workspace.metrics.count_error(error.source()))
    });
    if let Err(error) = handled.unwrap_or_else(|invalid| Err(invalid.into())) {
        call.reply_error(error.message());
    }
}

impl State {
    pub fn propose_rules(&mut self, text: &[u8]) -> Result<(), Invalid> {
        self.rules.propose(text, &mut self.workspace.reader)
    }

    /// A rule that keeps its name keeps its counters.
    pub fn apply_proposed_rules(&mut self) {
        let Some(rules) = self.rules.take_proposed() else {
            return;
        };
        let old_positions = rules
            .rules()
            .iter()
            .map(|rule| self.rules.position(&rule.name));
        self.workspace.metrics.renumber_rules(old_positions);
        self.rules = rules;
    }
}
