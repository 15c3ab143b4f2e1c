//! Running a handler, and answering for one that fails.

use super::error::Error;
use super::rulebook::with_keeper;
use super::state::{self, State};
use crate::host::{Call, Context};

/// A handler either replies, or returns an error having written nothing. `command` starts the whole
/// command again.
#[inline(always)]
pub fn dispatch(
    call: &Call,
    command: fn(&Call),
    handler: impl FnOnce(&Call, &mut State) -> Result<(), Error>,
) {
    let handled = state::with(call.context().running(), |state| handler(call, state));
    if let Err(error) = handled.unwrap_or_else(|invalid| Err(invalid.into())) {
        fail(call, error, command);
    }
}

#[cold]
#[inline(never)]
fn fail(call: &Call, mut error: Error, command: fn(&Call)) {
    let runs_again = state::with(call.context().running(), |state| {
        if error.is_unknown_rule() {
            match look_for_rules(call.context(), state) {
                Rules::Changed => return true,
                Rules::InDoubt => error = Error::rules_on_their_way(),
                Rules::UpToDate => {}
            }
        }
        state.workspace.metrics.count_error(error.source());
        false
    });
    match runs_again {
        Ok(true) => command(call),
        _ => call.reply_error(error.message()),
    }
}

enum Rules {
    Changed,
    InDoubt,
    UpToDate,
}

fn look_for_rules(context: Context, state: &mut State) -> Rules {
    with_keeper(context.running(), state, |keeper, reader| {
        let before = keeper.book().stamp();
        // In a cluster, a command can reach only its own slot, and the bus brings the news.
        if !context.is_cluster() {
            keeper.catch_up(context, reader);
        }
        if keeper.book().stamp() != before {
            Rules::Changed
        } else if keeper.is_up_to_date(context) {
            Rules::UpToDate
        } else {
            Rules::InDoubt
        }
    })
}
