//! Instructions per call, counted by callgrind. They have no noise, and need no idle machine.

use std::fs;
use std::path::Path;
use std::time::Duration;

use harness::Clock;

use crate::case::Case;
use crate::measure::{checked, prepare, start};

const KEYS: usize = 256;
const WARM_UP_ROUNDS: usize = 60;
const ROUNDS: usize = 45;

/// About what passes between two calls on a key in the timed benchmark.
const ROUND_MS: i64 = 20;

pub struct Counts {
    pub in_module: u64,
    pub in_all: u64,
}

/// For each decision. `CALLGRIND_OUT` names a file to keep the profile in.
pub fn count(case: &Case) -> Option<Counts> {
    let (folder, clock) = (
        tempfile::tempdir().expect("a temporary folder"),
        Clock::stopped(),
    );
    let profile = folder.path().join("profile");
    let output = format!("--callgrind-out-file={}", profile.display());
    // Each ECHO starts a new part of the profile.
    let callgrind = [
        "valgrind",
        "--tool=callgrind",
        "--compress-strings=no",
        "--dump-before=echoCommand",
        &output,
    ];
    let server = start(case, |setup| {
        setup.clock(&clock).under(&callgrind).config("hz 1")
    })?;
    let mut client = server.client();
    if let Some(preparation) = case.preparation {
        let keys = if case.call.contains("{k}") {
            KEYS
        } else {
            case.keys
        };
        prepare(
            &server,
            &Case {
                keys,
                ..case.clone()
            },
            preparation,
        )
        .run(Duration::ZERO);
    }
    let mut load = prepare(
        &server,
        &Case {
            keys: KEYS.div_ceil(case.decisions).min(case.keys),
            ..case.clone()
        },
        &case.call,
    );
    let mut rounds = |count| {
        let round = |_| {
            clock.step(ROUND_MS);
            load.run_once().calls
        };
        (0..count).map(round).sum::<u64>() * case.decisions as u64
    };
    rounds(WARM_UP_ROUNDS);
    let decisions = checked(&mut client, case, |client| {
        client.expect("ECHO start", "start");
        let decisions = rounds(ROUNDS);
        client.expect("ECHO end", "end");
        decisions
    });
    let part = profile.with_extension("2");
    if let Some(kept) = std::env::var_os("CALLGRIND_OUT") {
        fs::copy(&part, kept).expect("a place for the profile");
    }
    let Counts { in_module, in_all } = sum(&part);
    Some(Counts {
        in_module: in_module / decisions,
        in_all: in_all / decisions,
    })
}

/// Adds up each function's own cost. The line after a `calls=` is that of the functions it calls.
fn sum(profile: &Path) -> Counts {
    let text = fs::read_to_string(profile).expect("the server has a function named echoCommand");
    let (mut counts, mut is_ours, mut lines) = (
        Counts {
            in_module: 0,
            in_all: 0,
        },
        false,
        text.lines(),
    );
    while let Some(line) = lines.next() {
        if let Some(object) = line.strip_prefix("ob=") {
            is_ours = object == harness::module();
        } else if line.starts_with("calls=") {
            lines.next();
        } else if line.starts_with(|c: char| c.is_ascii_digit() || "+-*".contains(c)) {
            let cost = line
                .split(' ')
                .nth(1)
                .and_then(|cost| cost.parse().ok())
                .unwrap_or(0);
            counts.in_all += cost;
            counts.in_module += if is_ours { cost } else { 0 };
        }
    }
    counts
}
