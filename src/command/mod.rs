//! The commands: their table, thin handlers, and the path that the handlers share.

mod dispatch;
mod edits;
mod error;
mod faults;
mod inspect;
mod keys;
mod limits;
mod listings;
mod many;
mod reply;
mod reports;
mod resolve;
mod rulebook;
mod scan;
mod specs;
mod state;
mod throttle;
mod tickets;

use std::ffi::CStr;

use crate::host::{CommandSpec, Context, Event, InfoSection, Module, Running};

pub struct RateLimits;

impl Module for RateLimits {
    const NAME: &'static CStr = c"rl";
    const COMMANDS: &'static [&'static [CommandSpec]] = specs::COMMANDS;
    const SETTING: &'static CStr = c"rules";

    fn propose_setting(running: Running, text: &[u8]) -> Result<(), String> {
        let checked = state::with(running, |state| rulebook::propose(running, state, text));
        checked
            .and_then(|result| result)
            .map_err(|invalid| invalid.to_string())
    }

    fn apply_setting(context: Context) {
        let running = context.running();
        let _ = state::with(running, |state| rulebook::apply_proposed(running, state));
    }

    fn on(context: Context, event: Event) {
        // An event from inside one of the module's commands is made up for at the next tick.
        let _ = state::with(context.running(), |state| match event {
            Event::Configured => reports::watch_eviction(context, state),
            _ => rulebook::on_event(context, state, event),
        });
    }

    fn info(running: Running, section: &InfoSection) {
        // INFO from inside a limiter command gets an empty section.
        let _ = state::with(running, |state| reports::info(state, section));
    }

    fn release(running: Running) {
        let _ = state::with(running, |state| {
            rulebook::release(running, state);
            *state = state::State::default();
        });
    }
}
