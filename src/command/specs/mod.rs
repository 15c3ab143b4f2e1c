//! Every command: its handler, flags, keys, and what `COMMAND DOCS` says of it.

use std::ffi::CStr;

use redis_rl_core::grammar::syntax::{arg, keyword, option, optional};

use crate::host::{ArgSpec, CommandSpec, Entry, Keys};

/// The entry point for a handler, whose first argument may be given here.
macro_rules! entry {
    ($name:literal, $handler:path $(, $first:expr)?) => {{
        struct Command;
        impl $crate::host::Handler for Command {
            const NAME: &'static std::ffi::CStr = $name;

            fn run(call: &$crate::host::Call) {
                $crate::command::dispatch::dispatch(call, Self::run, |call, state| $handler($($first,)? call, state));
            }
        }
        $crate::host::Entry::of::<Command>()
    }};
}

mod limiters;
mod operators;

pub const COMMANDS: &[&[CommandSpec]] = &[limiters::COMMANDS, operators::COMMANDS];

const LOG_COST: &CStr = c"O(1), or O(log N) amortised for a sliding log of N entries";
const PER_KEY_COST: &CStr = c"O(K) for K keys";

/// A command that may write to one key, unless a method below says otherwise. None is `deny-oom`:
/// a full server still judges the keys that it has, and only a write that needs more is refused.
const fn command(
    entry: Entry,
    arity: i32,
    summary: &'static CStr,
    args: &'static [ArgSpec],
) -> CommandSpec {
    CommandSpec {
        entry,
        summary,
        complexity: LOG_COST,
        since: c"0.1.0",
        tips: c"",
        arity,
        flags: c"write fast",
        acl_categories: c"write fast",
        keys: Keys::Write { stride: None },
        args,
        subcommands: &[],
        left_out_by: None,
    }
}

impl CommandSpec {
    const fn costing(self, complexity: &'static CStr) -> Self {
        Self { complexity, ..self }
    }

    const fn since_0_2(self) -> Self {
        Self {
            since: c"0.2.0",
            ..self
        }
    }

    const fn reading(self, stride: Option<i32>) -> Self {
        Self {
            flags: c"readonly fast",
            acl_categories: c"read fast",
            tips: c"nondeterministic_output",
            keys: Keys::Read { stride },
            ..self
        }
    }

    /// Reports on the server rather than on a key.
    const fn reporting(self) -> Self {
        Self {
            flags: c"admin allow-loading allow-stale",
            acl_categories: c"admin dangerous slow",
            keys: Keys::None,
            ..self
        }
    }
}
