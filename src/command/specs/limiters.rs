//! The commands that work on limiter keys.

use std::ffi::CStr;

use redis_rl_core::grammar::syntax::KEY;
use redis_rl_core::{Action, Kind};

use super::{PER_KEY_COST, arg, command, keyword, option, optional};
use crate::command::{inspect, keys, limits, many, throttle, tickets};
use crate::host::{ArgKind, ArgSpec, CommandSpec, Entry, Keys};

const RULE: ArgSpec = arg(c"rule", ArgKind::Text);
const UNITS: ArgSpec = arg(c"units", ArgKind::Integer);
const COST: ArgSpec = arg(c"cost", ArgKind::Integer);
const DURATION: ArgSpec = arg(c"duration", ArgKind::Text);
const FOR: ArgSpec = optional(keyword(c"FOR", DURATION));
const TICKET: ArgSpec = arg(c"ticket", ArgKind::Key);
const LIMITS: ArgSpec = ArgSpec {
    repeated: true,
    ..arg(c"limits", ArgKind::Block(&[KEY, RULE, COST]))
};
const TIMED_TICKET: &[ArgSpec] = &[TICKET, keyword(c"FOR", DURATION), LIMITS];
const ENDINGS: &[ArgSpec] = &[
    keyword(c"OK", arg(c"ok", ArgKind::Flag)),
    keyword(c"FAILED", arg(c"failed", ArgKind::Flag)),
    keyword(c"CANCELLED", arg(c"cancelled", ArgKind::Flag)),
];
const TAKE_ARGS: &[ArgSpec] = &[KEY, RULE, optional(COST), optional(LIMITS)];
const OVERRIDE_CHOICES: &[ArgSpec] = &[
    arg(c"set", ArgKind::Block(&[RULE, FOR])),
    keyword(c"CLEAR", arg(c"clear", ArgKind::Flag)),
];
const LATENCY: &[ArgSpec] = &[
    arg(c"observed", ArgKind::Text),
    arg(c"target", ArgKind::Text),
];
const REPORTS: &[ArgSpec] = &[
    keyword(c"LOAD", arg(c"fraction", ArgKind::Text)),
    keyword(c"LATENCY", arg(c"latency", ArgKind::Block(LATENCY))),
];

/// A command with a key as every third argument.
const fn on_many(
    entry: Entry,
    arity: i32,
    summary: &'static CStr,
    args: &'static [ArgSpec],
) -> CommandSpec {
    CommandSpec {
        keys: Keys::Write { stride: Some(3) },
        ..command(entry, arity, summary, args).costing(PER_KEY_COST)
    }
}

const fn for_operators(spec: CommandSpec) -> CommandSpec {
    CommandSpec {
        acl_categories: c"write fast admin dangerous",
        ..spec
    }
}

pub const COMMANDS: &[CommandSpec] = &[
    command(
        entry!(c"rl.fixed", limits::limit, Kind::Fixed),
        -3,
        c"Admits up to a limit in each fixed window.",
        Kind::Fixed.syntax(),
    )
    .costing(c"O(1)"),
    command(
        entry!(c"rl.sliding", limits::limit, Kind::Sliding),
        -3,
        c"Admits up to a limit in any stretch of a window's length.",
        Kind::Sliding.syntax(),
    )
    .costing(c"O(log N) amortised, for a log of N entries"),
    command(
        entry!(c"rl.token", limits::limit, Kind::Token),
        -4,
        c"Takes tokens from a bucket that refills at a rate.",
        Kind::Token.syntax(),
    )
    .costing(c"O(1)"),
    command(
        entry!(c"rl.leaky", limits::limit, Kind::Leaky),
        -4,
        c"Joins a queue that drains at a rate, and tells how long to wait.",
        Kind::Leaky.syntax(),
    )
    .costing(c"O(1)"),
    on_many(
        entry!(c"rl.take", limits::take, Action::Take),
        -3,
        c"Takes from one or more limits, all or nothing.",
        TAKE_ARGS,
    ),
    on_many(
        entry!(c"rl.peek", limits::take, Action::Peek),
        -3,
        c"Tells what RL.TAKE would answer, without taking.",
        TAKE_ARGS,
    )
    .reading(Some(3)),
    on_many(
        entry!(c"rl.takeall", many::take_all),
        -4,
        c"Takes from one or more limits, all or nothing, and describes each.",
        &[LIMITS],
    )
    .since_0_2(),
    on_many(
        entry!(c"rl.each", many::each),
        -4,
        c"Makes many separate decisions in one command.",
        &[LIMITS],
    )
    .since_0_2(),
    on_many(
        entry!(c"rl.begin", tickets::begin),
        -7,
        c"Takes from limits once for a piece of work, however often it is sent.",
        TIMED_TICKET,
    )
    .since_0_2(),
    on_many(
        entry!(c"rl.renew", tickets::renew),
        -7,
        c"Gives a ticket and its leases more time.",
        TIMED_TICKET,
    )
    .since_0_2(),
    on_many(
        entry!(c"rl.end", tickets::end),
        -7,
        c"Ends a ticket: settles its costs, frees its leases and reports to its breakers.",
        &[
            TICKET,
            keyword(c"AS", arg(c"ending", ArgKind::OneOf(ENDINGS))),
            LIMITS,
        ],
    )
    .since_0_2(),
    command(
        entry!(c"rl.takeupto", limits::take_up_to),
        4,
        c"Takes as many units as fit, up to a maximum.",
        &[KEY, RULE, arg(c"max", ArgKind::Integer)],
    ),
    command(
        entry!(c"rl.charge", limits::charge),
        4,
        c"Records usage, even past the limit.",
        &[KEY, RULE, UNITS],
    ),
    command(
        entry!(c"rl.refund", limits::refund),
        -4,
        c"Gives back units that were taken.",
        &[KEY, RULE, UNITS, option(c"AGO", c"duration", ArgKind::Text)],
    )
    .costing(c"O(1), or O(M) for a sliding log with M entries since the refunded ones"),
    command(
        entry!(c"rl.reset", keys::reset),
        2,
        c"Forgets a key's usage, ban and strikes.",
        &[KEY],
    ),
    for_operators(
        command(
            entry!(c"rl.ban", keys::ban),
            3,
            c"Bans a key now, and keeps its usage.",
            &[KEY, DURATION],
        )
        .since_0_2(),
    ),
    for_operators(
        command(
            entry!(c"rl.unban", keys::unban),
            2,
            c"Lifts a key's ban and strikes, and keeps its usage.",
            &[KEY],
        )
        .since_0_2(),
    ),
    for_operators(
        command(
            entry!(c"rl.override", keys::set_override),
            -3,
            c"Gives a key its own rule, whatever callers pass.",
            &[KEY, arg(c"action", ArgKind::OneOf(OVERRIDE_CHOICES))],
        )
        .costing(c"O(1), or O(N) for a sliding log of N entries"),
    ),
    command(
        entry!(c"rl.adapt", keys::adapt),
        -4,
        c"Scales a key's limit and rate by reported load or latency.",
        &[KEY, arg(c"report", ArgKind::OneOf(REPORTS)), FOR],
    ),
    command(
        entry!(c"rl.info", inspect::inspect),
        2,
        c"Shows what a key holds.",
        &[KEY],
    )
    .reading(None),
    CommandSpec {
        left_out_by: Some("no-cl-throttle"),
        ..command(
            entry!(c"cl.throttle", throttle::throttle),
            -5,
            c"A token bucket with redis-cell's arguments and reply.",
            &[
                KEY,
                arg(c"max_burst", ArgKind::Integer),
                arg(c"count", ArgKind::Integer),
                arg(c"period", ArgKind::Integer),
                optional(arg(c"quantity", ArgKind::Integer)),
            ],
        )
        .costing(c"O(1)")
    },
];
