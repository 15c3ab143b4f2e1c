//! WARMUP.

use crate::Answer;
use crate::checks::{Keyspace, rule};

/// The calls admitted in each second, when one is offered every `pause_ms` until one is denied.
fn under_full_load(keys: &mut Keyspace, text: &str, pause_ms: i64, seconds: usize) -> Vec<u64> {
    let rule = rule(text);
    let mut tick = || {
        let admitted = std::iter::repeat_with(|| keys.take(&rule, 1).allowed)
            .take_while(|&allowed| allowed == 1)
            .count();
        keys.now_us += 1000 * pause_ms;
        admitted as u64
    };
    (0..seconds)
        .map(|_| (0..1000 / pause_ms).map(|_| tick()).sum())
        .collect()
}

#[test]
fn admissions_rise_from_a_third_to_the_whole_and_start_again_after_a_rest() {
    for text in ["token 3 100/s warmup 10s", "leaky 3 100/s warmup 10s"] {
        let mut keys = Keyspace::default();
        for _ in 0..2 {
            let seconds = under_full_load(&mut keys, text, 1, 12);
            for (second, &admitted) in seconds.iter().enumerate() {
                let expected =
                    (100.0 / 3.0 * (1.0 + 2.0 * (second as f64 + 0.5) / 10.0)).min(100.0);
                assert!(
                    (admitted as f64 - expected).abs() <= 2.5,
                    "{text}: {seconds:?}"
                );
            }
            keys.now_us += 10_000_000;
        }
    }
}

#[test]
fn bursts_warm_it_as_fast() {
    let seconds = under_full_load(
        &mut Keyspace::default(),
        "token 100 100/s warmup 10s",
        1000,
        14,
    );
    for (second, &admitted) in seconds.iter().enumerate() {
        let expected = (100.0 / 3.0 * (1.0 + 2.0 * second as f64 / 10.0)).min(100.0);
        assert!((admitted as f64 - expected).abs() <= 2.5, "{seconds:?}");
    }
    assert_eq!([seconds[0], seconds[13]], [33, 100]);
}

#[test]
fn a_trickle_does_not_warm_it() {
    let (mut keys, rule) = (Keyspace::default(), rule("token 90 90/s warmup 10s"));
    for _ in 0..100 {
        assert_eq!(keys.take(&rule, 1).limit, 30);
        keys.now_us += 1_000_000;
    }
}

#[test]
fn every_wait_is_true_even_for_a_cost_above_the_cold_limit() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..300 {
        let (style, capacity) = (rng.choice(["token", "leaky"]).unwrap(), rng.u64(1..60));
        let rule = rule(&format!(
            "{style} {capacity} {}/s warmup {}ms",
            rng.u32(1..200),
            rng.u32(1..5000)
        ));
        let mut keys = Keyspace::default();
        for _ in 0..60 {
            keys.now_us += 1000 * rng.i64(0..120);
            let cost = rng.u64(1..=capacity);
            if let Answer {
                allowed: 0,
                wait_ms,
                ..
            } = keys.take(&rule, cost)
            {
                let allowed_after = |millis| keys.after(millis).peek(&rule, cost).allowed;
                assert_eq!(
                    [wait_ms - 1, wait_ms].map(allowed_after),
                    [0, 1],
                    "{rule:?}"
                );
            }
        }
    }
}
