//! The commands: their table, thin handlers, and the path that the handlers share.

mod error;
mod keys;
mod limits;
mod pipeline;
mod reports;
mod resolve;
mod specs;
mod state;
mod throttle;

use std::ffi::CStr;

use crate::host::{CommandSpec, Context, InfoSection, Module, Running};

pub struct RateLimits;

impl Module for RateLimits {
    const NAME: &'static CStr = c"rl";
    const COMMANDS: &'static [&'static [CommandSpec]] = specs::COMMANDS;
    const SETTING: &'static CStr = c"rules";

    fn propose_setting(running: Running, text: &[u8]) -> Result<(), String> {
        let checked = state::with(running, |state| state.propose_rules(text));
        checked
            .and_then(|result| result)
            .map_err(|invalid| invalid.to_string())
    }

    fn apply_setting(context: Context) {
        let _ = state::with(context.running(), state::State::apply_proposed_rules);
    }

    fn info(running: Running, section: &InfoSection) {
        // INFO from inside a limiter command gets an empty section.
        let _ = state::with(running, |state| reports::info(state, section));
    }

    fn release(running: Running) {
        let _ = state::with(running, |state| *state = state::State::default());
    }
}
