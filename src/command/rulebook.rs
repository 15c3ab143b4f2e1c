//! Where the rules in force come from: the setting, and the book of stored rules.

use lazy_static::lazy_static;
use redis_rl_core::grammar::Invalid;
use redis_rl_core::rule::RuleReader;

use super::state::State;
use crate::host::{Context, Event, Running, Shared};
use crate::keeper::Keeper;
use crate::rules::{self, Definition};

#[derive(Default)]
struct Sources {
    configured: Vec<Definition>,
    /// The rules of a `CONFIG SET` that the server may yet refuse.
    proposed: Option<Vec<Definition>>,
    keeper: Keeper,
}

lazy_static! {
    static ref SOURCES: Shared<Sources> = Shared::default();
}

/// Runs `action`, and then puts the book in force if it has changed.
pub fn with_keeper<T>(
    running: Running,
    state: &mut State,
    action: impl FnOnce(&mut Keeper, &mut RuleReader) -> T,
) -> T {
    with_sources(running, state, |sources, state| {
        let before = sources.keeper.book().stamp();
        let result = action(&mut sources.keeper, &mut state.workspace.reader);
        if sources.keeper.book().stamp() != before {
            sources.enforce(state);
        }
        result
    })
}

/// For a command without keys. A replica's key can be a tick ahead of its memory.
pub fn catch_up(context: Context, state: &mut State) {
    with_keeper(context.running(), state, |keeper, reader| {
        keeper.catch_up(context, reader)
    });
}

pub fn propose(running: Running, state: &mut State, text: &[u8]) -> Result<(), Invalid> {
    let rules = rules::parse(text, &mut state.workspace.reader)?;
    with_sources(running, state, |sources, _| sources.proposed = Some(rules));
    Ok(())
}

pub fn apply_proposed(running: Running, state: &mut State) {
    with_sources(running, state, |sources, state| {
        if let Some(rules) = sources.proposed.take() {
            sources.configured = rules;
            sources.enforce(state);
        }
    });
}

pub fn on_event(context: Context, state: &mut State, event: Event) {
    with_keeper(context.running(), state, |keeper, reader| match event {
        Event::ModuleLoaded | Event::RoleChanged => keeper.catch_up(context, reader),
        Event::DataLoaded => keeper.follow_loaded_data(context, reader),
        Event::Tick => keeper.tick(context, reader),
        Event::Message { from, bytes } => keeper.receive(context, from, bytes, reader),
        Event::Configured => {}
    });
}

pub fn release(running: Running, state: &mut State) {
    with_sources(running, state, |sources, _| *sources = Sources::default());
}

fn with_sources<T>(
    running: Running,
    state: &mut State,
    action: impl FnOnce(&mut Sources, &mut State) -> T,
) -> T {
    let result = SOURCES.with(running, |sources| action(sources, state));
    result.expect("whoever has the sources also has the state")
}

impl Sources {
    /// A rule that keeps its name keeps its counters.
    fn enforce(&self, state: &mut State) {
        let old_positions = state.rules.update(&self.configured, self.keeper.book());
        state
            .workspace
            .metrics
            .renumber_rules(old_positions.into_iter());
    }
}
