//! Refusing to be unloaded.
//!
//! The server frees a module's commands and keeps references to them: in ACL rules, in connections,
//! and in pipelined commands that it has looked up but not yet run. It crashes, or runs another
//! command, when it follows one, and no check in a module can find them all.

use std::sync::Mutex;

use super::context::Context;

enum Phase {
    /// Holds the server's count of finished commands, which stands still until the load ends.
    Loading(Option<String>),
    Serving,
    /// Valkey unloads its modules as it exits, when there is nothing left to protect.
    Exiting,
}

static PHASE: Mutex<Phase> = Mutex::new(Phase::Serving);

pub fn note_loading(context: Context) {
    enter(Phase::Loading(commands_finished(context)));
}

pub fn note_serving() {
    enter(Phase::Serving);
}

pub fn note_exiting() {
    enter(Phase::Exiting);
}

/// A `MODULE LOADEX` with an unknown setting fails only after the module has loaded. The server
/// then undoes the load, before any of its commands can have been used.
pub fn is_allowed(context: Context) -> bool {
    PHASE.lock().is_ok_and(|phase| match &*phase {
        Phase::Loading(finished) => *finished == commands_finished(context),
        Phase::Serving => false,
        Phase::Exiting => true,
    })
}

fn enter(next: Phase) {
    if let Ok(mut phase) = PHASE.lock() {
        *phase = next;
    }
}

fn commands_finished(context: Context) -> Option<String> {
    context.server_info(c"stats", c"total_commands_processed")
}
