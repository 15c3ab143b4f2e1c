//! Any text as a rule, and any bytes as a value. The fuzz targets run the same two checks.

use super::sim::{Key, Op, START_US, rule};
use crate::grammar::{Invalid, RuleReader};
use crate::limiter::{Answer, MAX_COUNT, MAX_REPORTED_MS, Rule};

const RULES: [&str; 8] = [
    "fixed 5 1m ban 1h",
    "fixed 1e15 1y align",
    "sliding 5 1m ban 1s",
    "sliding 9000 3653d",
    "sliding 1e15 2ms",
    "token 1e15 1e-9 maxwait 1d",
    "token 5 1e15/1ms",
    "leaky 50 7/3s",
];

const OPS: [Op; 8] = [
    Op::Take(0),
    Op::Take(1),
    Op::Take(MAX_COUNT),
    Op::UpTo(MAX_COUNT),
    Op::Charge(1),
    Op::Charge(MAX_COUNT),
    Op::Refund {
        units: 1,
        ago_ms: 3,
    },
    Op::Refund {
        units: MAX_COUNT,
        ago_ms: 0,
    },
];

const PAUSES_US: [i64; 4] = [0, 1500, -3_600_000_000, 20_000_000];

/// The text is refused in printable words, or it limits.
pub fn check_rule_text(text: &[u8]) {
    let mut reader = RuleReader::default();
    let printable = |invalid: Invalid| {
        let message = invalid.to_string();
        assert!(message.len() < 1000 && message.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
    };
    if let Ok(rule) = reader.read(text).map_err(printable) {
        let mut key = Key::default();
        for (op, pause_us) in OPS.into_iter().zip(PAUSES_US.repeat(2)) {
            assert!(is_readable(&mut key, &rule, op, START_US + pause_us));
        }
    }
}

/// The value is refused, or every step gives a valid reply and a value that can be read again.
/// Each byte of `steps` picks a rule, an operation and a pause.
pub fn check_stored_value(value: &[u8], steps: &[u8]) {
    let (mut key, mut us) = (Key::holding(value), START_US);
    for (index, step) in steps.iter().map(|&step| usize::from(step)).enumerate() {
        us += PAUSES_US[step / 64];
        if !is_readable(&mut key, &rule(RULES[step % 8]), OPS[step / 8 % 8], us) {
            return assert_eq!(index, 0, "the module wrote a value that it cannot read");
        }
    }
}

fn is_readable(key: &mut Key, rule: &Rule, op: Op, us: i64) -> bool {
    let result = key.try_run(rule, op, us);
    if let Ok(Some(Answer {
        limit,
        remaining,
        wait_ms,
        reset_ms,
        ..
    })) = result
    {
        assert!(remaining <= limit);
        assert!(
            (-1..=MAX_REPORTED_MS).contains(&wait_ms) && (0..=MAX_REPORTED_MS).contains(&reset_ms)
        );
    }
    result.is_ok()
}

#[test]
fn any_rule_text() {
    let words = "fixed sliding token leaky unlimited align tz Asia/Tokyo ban shadow buckets maxwait cost = ; / \
                 0 1 7 1e15 1e-30 0.1 99999999999999999999 ms s mo y M 3653d 1ms 10y é \0 \n %n";
    let words: Vec<_> = words.split(' ').collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..30_000 {
        let mut text: Vec<_> = rng.choice(RULES).unwrap().split(' ').collect();
        for _ in 0..rng.u32(1..4) {
            let at = rng.usize(..text.len());
            text.splice(at..at + rng.usize(..2), [words[rng.usize(..words.len())]]);
        }
        check_rule_text(text.join(" ").as_bytes());
    }
}

#[test]
fn any_stored_value() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let (mut key, rule) = (Key::default(), rule(rng.choice(RULES).unwrap()));
        for step in 0..rng.i64(1..12) {
            key.run(
                &rule,
                OPS[[4, 1, 5][rng.usize(..3)]],
                START_US - 20_000 + 1500 * step,
            );
        }
        for _ in 0..rng.u32(1..4) {
            let at = rng.usize(..key.value.len());
            key.value[at] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
        }
        check_stored_value(&key.value, &rng.u64(..).to_le_bytes());
    }
}
