//! Any text as a rule, and any bytes as a value.

use std::sync::LazyLock;

use super::keyspace::{Keyspace, rule};
use crate::rule::{Rule, RuleReader};
use crate::{Action, Answer, Ending, Fault, MAX_COUNT, Millis, Refusal, Report};

static RULES: LazyLock<[Rule; 16]> = LazyLock::new(|| {
    [
        "fixed 5 1m ban 1h",
        "fixed 1e15 1y align tz Asia/Tokyo from 2020-02-29",
        "sliding 5 1m ban 1s,1m forgive 1h",
        "sliding 9000 3653d",
        "sliding 1e15 2ms",
        "token 1e15 1e-9 maxwait 1d",
        "token 5 1e15/1ms",
        "leaky 50 7/3s",
        "token 9 3/s warmup 10s ban 1s",
        "leaky 1e15 1/3653d warmup 3653d",
        "fixed 1 1s ban 1m shadow",
        "token 5 1 and sliding 9 1m and sliding 99 1h buckets 7 and fixed 999 1d align",
        "concurrent 3",
        "concurrent 1e15 and sliding 5 1s",
        "breaker 1 10s open 1ms probes 2",
        "breaker 50% 1m mincalls 2 slow 1ms",
    ]
    .map(rule)
});

const PAUSES_US: [i64; 4] = [0, 1500, -3_600_000_000, 20_000_000];

/// How many different steps there are: each picks a rule, a command and a pause.
pub const STEPS: u16 = 16 * 16 * 4;

/// The text is refused in printable words, or it limits.
pub fn check_rule_text(text: &[u8]) {
    match RuleReader::default().parse(text) {
        Err(invalid) => {
            let message = invalid.to_string();
            assert!(
                message.len() < 1000 && message.bytes().all(|byte| (b' '..=b'~').contains(&byte))
            );
        }
        Ok(rule) => {
            let mut keys = Keyspace::default();
            for command in 0..16 {
                keys.now_us += PAUSES_US[command % 4];
                assert!(is_readable(run(&mut keys, &rule, command)));
            }
        }
    }
}

/// The value, as a limiter or as a ticket, is refused, or else every step gives a valid reply and a
/// value that can be read again.
pub fn check_stored_value(value: &[u8], steps: &[u16]) {
    for key in ["k", "ticket"] {
        let mut keys = Keyspace::default();
        keys.memory.set(key.as_bytes(), value, None);
        for &number in steps {
            let is_as_given = keys.value(key) == value;
            assert!(
                step(&mut keys, number) || is_as_given,
                "the module wrote a value that it cannot read"
            );
        }
    }
}

/// Returns whether the keys could be read.
pub fn step(keys: &mut Keyspace, number: u16) -> bool {
    let number = usize::from(number % STEPS);
    keys.now_us += PAUSES_US[number / 256];
    is_readable(run(keys, &RULES[number % 16], number / 16 % 16))
}

fn run(keys: &mut Keyspace, rule: &Rule, command: usize) -> Result<Option<Answer>, Refusal> {
    let mut act = |action, units| {
        keys.try_act(("k", rule, units), action)
            .map(|decision| Some(decision.answer))
    };
    match command {
        0 => act(Action::Take, 1),
        1 => act(Action::Take, MAX_COUNT),
        2 => act(Action::Peek, 1),
        3 => act(Action::TakeUpTo, MAX_COUNT),
        4 => act(Action::Charge, 1),
        5 => act(Action::Charge, MAX_COUNT),
        6 => act(Action::Refund { ago: Millis(3) }, 1),
        7 => act(Action::Refund { ago: Millis::ZERO }, MAX_COUNT),
        8 => keys
            .begin("ticket", Millis::MINUTE, &[("k", rule, 2)])
            .map(Some),
        9 => keys
            .begin("other", Millis::MAX_TYPED, &[("k", rule, 1)])
            .map(Some),
        10 => keys
            .renew("ticket", Millis::DAY, &[("k", rule, 2)])
            .map(|_| None),
        11 => keys
            .end("ticket", Ending::Failed, &[("k", rule, 3)])
            .map(|_| None),
        12 => keys
            .end("other", Ending::Cancelled, &[("k", rule, 0)])
            .map(|_| None),
        13 => keys
            .on_key("k", |key| {
                key.adapt(Report::Load { basis_points: 7000 }, Millis::MINUTE)
            })
            .map(|_| None),
        14 => keys
            .on_key("k", |key| {
                key.set_override(b"token 3 1 ban 1d", Some(Millis::SECOND))
            })
            .map(|()| None),
        _ => keys.on_key("k", |key| key.inspect()).map(|_| None),
    }
}

fn is_readable(result: Result<Option<Answer>, Refusal>) -> bool {
    if let Ok(Some(Answer {
        limit,
        remaining,
        wait_ms,
        reset_ms,
        ..
    })) = result
    {
        let longest = Millis::MAX_REPORTED.0;
        assert!(
            remaining <= limit
                && (-1..=longest).contains(&wait_ms)
                && (0..=longest).contains(&reset_ms)
        );
    }
    !result.is_err_and(|refusal| {
        matches!(
            refusal.fault,
            Fault::Foreign(_) | Fault::Damaged | Fault::Newer(_)
        )
    })
}
