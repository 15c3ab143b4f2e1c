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

use crate::host::{CommandSpec, InfoSection, Module};

pub struct RateLimits;

impl Module for RateLimits {
    const NAME: &'static CStr = c"rl";
    const COMMANDS: &'static [&'static [CommandSpec]] = specs::COMMANDS;
    const SETTING: &'static CStr = c"rules";

    fn apply_setting(text: &[u8]) -> Result<(), String> {
        let applied = state::with(|state| state.replace_rules(text));
        applied
            .and_then(|result| result)
            .map_err(|invalid| invalid.to_string())
    }

    fn info(section: &InfoSection) {
        // INFO from inside a limiter command gets an empty section.
        let _ = state::with(|state| reports::info(state, section));
    }

    fn release() {
        let _ = state::with(|state| *state = state::State::default());
    }
}
