//! The commands that work on a whole node.

use super::{arg, command, optional};
use crate::command::reports;
use crate::host::{ArgKind, CommandSpec};

pub const COMMANDS: &[CommandSpec] = &[
    command(
        entry!(c"rl.rules", reports::rules),
        1,
        c"Lists the named rules.",
        &[],
    )
    .costing(c"O(N) for N rules")
    .reporting(),
    command(
        entry!(c"rl.top", reports::top),
        -1,
        c"Lists the most denied keys of about the last minute.",
        &[optional(arg(c"count", ArgKind::Integer))],
    )
    .costing(c"O(1)")
    .reporting(),
];
