//! The commands that work on limiter keys.

use redis_rl_core::Kind;

use super::{PER_KEY_COST, arg, command, keyword, option, optional};
use crate::command::pipeline::Purpose;
use crate::command::{keys, limits, throttle};
use crate::host::{ArgKind, ArgSpec, CommandSpec, Keys};

const KEY: ArgSpec = arg(c"key", ArgKind::Key);
const RULE: ArgSpec = arg(c"rule", ArgKind::Text);
const LIMIT: ArgSpec = arg(c"limit", ArgKind::Integer);
const WINDOW: ArgSpec = arg(c"window", ArgKind::Text);
const UNITS: ArgSpec = arg(c"units", ArgKind::Integer);
const COST: ArgSpec = arg(c"cost", ArgKind::Integer);
const COST_OPTION: ArgSpec = optional(keyword(c"COST", COST));
const BAN: ArgSpec = option(c"BAN", c"duration", ArgKind::Text);
const SHADOW: ArgSpec = option(c"SHADOW", c"shadow", ArgKind::Flag);
const FOR: ArgSpec = option(c"FOR", c"duration", ArgKind::Text);
const ALIGN: &[ArgSpec] = &[
    keyword(c"ALIGN", arg(c"align", ArgKind::Flag)),
    option(c"TZ", c"zone", ArgKind::Text),
];
const BUCKET_ARGS: &[ArgSpec] = &[
    KEY,
    arg(c"capacity", ArgKind::Integer),
    arg(c"rate", ArgKind::Text),
    COST_OPTION,
    option(c"MAXWAIT", c"max-wait", ArgKind::Text),
    BAN,
    SHADOW,
];
const TAKE_ARGS: &[ArgSpec] = &[
    KEY,
    RULE,
    optional(COST),
    ArgSpec {
        repeated: true,
        ..optional(arg(c"more", ArgKind::Block(&[KEY, RULE, COST])))
    },
];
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

pub const COMMANDS: &[CommandSpec] = &[
    command(
        entry!(c"rl.fixed", limits::limit, Kind::Fixed),
        -4,
        c"Admits up to a limit in each fixed window.",
        &[
            KEY,
            LIMIT,
            WINDOW,
            COST_OPTION,
            optional(arg(c"alignment", ArgKind::Block(ALIGN))),
            BAN,
            SHADOW,
        ],
    )
    .costing(c"O(1)"),
    command(
        entry!(c"rl.sliding", limits::limit, Kind::Sliding),
        -4,
        c"Admits up to a limit in any stretch of a window's length.",
        &[
            KEY,
            LIMIT,
            WINDOW,
            COST_OPTION,
            option(c"BUCKETS", c"buckets", ArgKind::Integer),
            BAN,
            SHADOW,
        ],
    )
    .costing(c"O(log N) amortised, for a log of N entries"),
    command(
        entry!(c"rl.token", limits::limit, Kind::Token),
        -4,
        c"Takes tokens from a bucket that refills at a rate.",
        BUCKET_ARGS,
    )
    .costing(c"O(1)"),
    command(
        entry!(c"rl.leaky", limits::limit, Kind::Leaky),
        -4,
        c"Joins a queue that drains at a rate, and tells how long to wait.",
        BUCKET_ARGS,
    )
    .costing(c"O(1)"),
    CommandSpec {
        keys: Keys::Write { stride: Some(3) },
        ..command(
            entry!(c"rl.take", limits::take, Purpose::Decide),
            -3,
            c"Takes from one or more limits, all or nothing.",
            TAKE_ARGS,
        )
        .costing(PER_KEY_COST)
    },
    command(
        entry!(c"rl.peek", limits::take, Purpose::Predict),
        -3,
        c"Tells what RL.TAKE would answer, without taking.",
        TAKE_ARGS,
    )
    .costing(PER_KEY_COST)
    .reading(Some(3)),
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
    .costing(c"O(1), or O(M) for a sliding log with M entries since the refunded ones")
    .freeing(),
    command(
        entry!(c"rl.reset", keys::reset),
        2,
        c"Forgets a key's usage and ban.",
        &[KEY],
    )
    .freeing(),
    CommandSpec {
        acl_categories: c"write fast admin dangerous",
        ..command(
            entry!(c"rl.override", keys::set_override),
            -3,
            c"Gives a key its own rule, whatever callers pass.",
            &[KEY, arg(c"action", ArgKind::OneOf(OVERRIDE_CHOICES))],
        )
        .costing(c"O(1), or O(N) for a sliding log of N entries")
        .freeing()
    },
    command(
        entry!(c"rl.adapt", keys::adapt),
        -4,
        c"Scales a key's limit and rate by reported load or latency.",
        &[KEY, arg(c"report", ArgKind::OneOf(REPORTS)), FOR],
    ),
    command(
        entry!(c"rl.info", keys::inspect),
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
