//! The commands that work on a whole node.

use std::ffi::CStr;

use super::{arg, command, keyword, option, optional};
use crate::command::error::Error;
use crate::command::state::State;
use crate::command::{edits, listings, reports, scan};
use crate::host::{ArgKind, ArgSpec, Call, CommandSpec, Entry, Keys};

const NAME: ArgSpec = arg(c"name", ArgKind::Text);
const RULE: ArgSpec = arg(c"rule", ArgKind::Text);
const COUNT: ArgSpec = optional(arg(c"count", ArgKind::Integer));
const IF_VERSION: ArgSpec = option(c"IFVERSION", c"current", ArgKind::Integer);
const NOTE: ArgSpec = option(c"NOTE", c"note", ArgKind::Text);
const STANDINGS: &[ArgSpec] = &[
    keyword(c"BANNED", arg(c"banned", ArgKind::Flag)),
    keyword(c"OVERRIDDEN", arg(c"overridden", ArgKind::Flag)),
];

const PER_RULE_COST: &CStr = c"O(N) for N rules";

pub const COMMANDS: &[CommandSpec] = &[
    command(
        entry!(c"rl.rules", listings::rules),
        1,
        c"Lists the named rules.",
        &[],
    )
    .costing(PER_RULE_COST)
    .reporting(),
    CommandSpec {
        subcommands: RULE_SUBCOMMANDS,
        ..report(
            Entry::container(c"rl.rule"),
            -2,
            c"Edits and shows the stored rules.",
            &[],
        )
        .costing(c"Depends on the subcommand")
    },
    command(
        entry!(c"rl.top", reports::top),
        -1,
        c"Lists the most denied keys of about the last minute.",
        &[COUNT],
    )
    .costing(c"O(1)")
    .reporting(),
    CommandSpec {
        flags: c"readonly",
        tips: c"nondeterministic_output",
        ..report(
            entry!(c"rl.scan", scan::scan),
            -2,
            c"Iterates over limiter keys, or over those that are banned or overridden.",
            &[
                arg(c"cursor", ArgKind::Integer),
                option(c"MATCH", c"pattern", ArgKind::Text),
                option(c"COUNT", c"count", ArgKind::Integer),
                optional(arg(c"standing", ArgKind::OneOf(STANDINGS))),
            ],
        )
        .costing(c"O(COUNT) for each call")
    },
    CommandSpec {
        // It writes no key, but only a user who may take from one should add to its denials.
        flags: c"fast",
        keys: Keys::Write { stride: None },
        ..command(
            entry!(c"rl.tally", reports::tally),
            4,
            c"Counts denials that an edge answered by itself.",
            &[
                arg(c"key", ArgKind::Key),
                RULE,
                arg(c"denials", ArgKind::Integer),
            ],
        )
        .since_0_2()
        .costing(c"O(1)")
    },
];

const RULE_SUBCOMMANDS: &[CommandSpec] = &[
    edit(
        entry!(c"rl.rule|set", edits::set),
        -4,
        c"Stores one rule.",
        &[NAME, RULE, IF_VERSION, NOTE],
    ),
    edit(
        entry!(c"rl.rule|del", edits::del),
        -3,
        c"Removes one stored rule.",
        &[NAME, IF_VERSION, NOTE],
    ),
    edit(
        entry!(c"rl.rule|load", edits::load),
        -3,
        c"Replaces all stored rules with those of a text.",
        &[arg(c"text", ArgKind::Text), IF_VERSION, NOTE],
    ),
    edit(
        entry!(c"rl.rule|rollback", edits::rollback),
        -3,
        c"Makes a new version with the rules of an earlier one.",
        &[arg(c"version", ArgKind::Integer), IF_VERSION, NOTE],
    ),
    edit(
        entry!(c"rl.rule|scale", edits::scale),
        6,
        c"Scales every key under a rule for a while.",
        &[
            NAME,
            arg(c"percent", ArgKind::Integer),
            keyword(c"FOR", arg(c"duration", ArgKind::Text)),
        ],
    ),
    report(
        entry!(c"rl.rule|version", listings::version),
        2,
        c"Shows the version of the stored rules.",
        &[],
    )
    .costing(c"O(1)"),
    report(
        entry!(c"rl.rule|history", listings::history),
        -2,
        c"Lists the latest edits, newest first.",
        &[COUNT],
    )
    .costing(c"O(N) for N changed rules"),
    report(
        entry!(c"rl.rule|list", listings::list),
        2,
        c"Lists the rules in force, each with its source and scale.",
        &[],
    ),
    report(
        entry!(c"rl.rule|help", help),
        2,
        c"Lists the subcommands.",
        &[],
    )
    .costing(c"O(1)"),
];

fn help(call: &Call, state: &mut State) -> Result<(), Error> {
    listings::help(RULE_SUBCOMMANDS, call, state)
}

const fn report(
    entry: Entry,
    arity: i32,
    summary: &'static CStr,
    args: &'static [ArgSpec],
) -> CommandSpec {
    command(entry, arity, summary, args)
        .costing(PER_RULE_COST)
        .reporting()
        .since_0_2()
}

/// With the flag `write`, a replica in a cluster would answer `READONLY` instead of `MOVED`. As it
/// is, an edit still waits while writes are paused.
const fn edit(
    entry: Entry,
    arity: i32,
    summary: &'static CStr,
    args: &'static [ArgSpec],
) -> CommandSpec {
    CommandSpec {
        flags: c"admin may-replicate deny-script",
        ..report(entry, arity, summary, args)
    }
}
