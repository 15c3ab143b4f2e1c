//! Seeded runs of the checks that the fuzz targets make.

use crate::checks::{Keyspace, STEPS, check_rule_text, check_stored_value, step};

#[test]
fn any_rule_text() {
    let rules = [
        "fixed 5 1m ban 1h,1d forgive 1w",
        "fixed 1e15 1y align tz UTC+8 from 2026-01-31",
        "sliding 100 per minute buckets 6 and token 5 1e15/1ms",
        "token 1e15 1e-9 maxwait 1d warmup 1h30m",
        "leaky 50 7/3s shadow",
        "concurrent 10k",
        "breaker 50% 10s mincalls 5 slow PT1S open 1s probes 2",
    ];
    let words = "fixed sliding token leaky unlimited concurrent breaker and align tz from Asia/Tokyo +05:45 ban \
                 shadow buckets maxwait warmup cost per rpm r/s , % / 0 1 7 1e15 1e-30 0.1 10.000 1_0 1k \
                 99999999999999999999 ms s mo y M 3653d 1ms 10y P1M -PT1S 2999-12-31 é \0 \n %n";
    let words: Vec<_> = words.split(' ').collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..30_000 {
        let mut text: Vec<_> = rng.choice(rules).unwrap().split(' ').collect();
        for _ in 0..rng.u32(0..3) {
            let at = rng.usize(..text.len());
            text.splice(at..at + rng.usize(..2), [words[rng.usize(..words.len())]]);
        }
        check_rule_text(text.join(" ").as_bytes());
    }
}

#[test]
fn any_stored_value() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..30_000 {
        let (mut keys, favourite) = (Keyspace::default(), rng.u16(..16));
        let mut steps = |count| -> Vec<u16> {
            let any = std::iter::repeat_with(|| (rng.u16(..STEPS), rng.bool())).take(count);
            any.map(|(step, usual)| {
                if usual {
                    step / 16 * 16 + favourite
                } else {
                    step
                }
            })
            .collect()
        };
        let (before, after) = (steps(favourite as usize % 4 * 4 + 1), steps(8));
        assert!(before.into_iter().all(|number| step(&mut keys, number)));
        let mut value = keys
            .value(if rng.u32(..5) == 0 { "ticket" } else { "k" })
            .to_vec();
        if value.is_empty() {
            continue;
        }
        for _ in 0..rng.u32(1..4) {
            let at = rng.usize(..value.len());
            value[at] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
        }
        check_stored_value(&value, &after);
    }
}
