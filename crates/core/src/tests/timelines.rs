//! Each algorithm on a short timeline: milliseconds, cost, and the five fields of the reply.

use crate::Action;
use crate::checks::{Keyspace, START_US, rule};

#[track_caller]
fn plays(text: &str, timeline: &[(i64, u64, [i64; 5])]) {
    let (mut key, rule) = (Keyspace::default(), rule(text));
    for &(ms, cost, expected) in timeline {
        let answer = key.at(START_US + 1000 * ms).take(&rule, cost);
        let [allowed, limit, remaining] =
            [answer.allowed, answer.limit, answer.remaining].map(|count| count as i64);
        assert_eq!(
            [allowed, limit, remaining, answer.wait_ms, answer.reset_ms],
            expected,
            "at {ms} ms"
        );
    }
}

#[test]
#[rustfmt::skip]
fn a_fixed_window_forgets_all_at_once() {
    plays("fixed 3 1s", &[
        (500,  1, [1, 3, 2, 0, 1000]),
        (1400, 2, [1, 3, 0, 0, 100]),
        (1499, 1, [0, 3, 0, 1, 1]),
        (1500, 3, [1, 3, 0, 0, 1000]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_sliding_window_forgets_unit_by_unit() {
    plays("sliding 3 1s", &[
        (500,  1, [1, 3, 2, 0,   1000]),
        (1400, 2, [1, 3, 0, 0,   1000]),
        (1499, 1, [0, 3, 0, 1,   901]),
        (1500, 3, [0, 3, 1, 900, 900]),
        (1500, 1, [1, 3, 0, 0,   1000]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_token_bucket_loses_no_fraction() {
    plays("token 2 3", &[
        (0,    2, [1, 2, 0, 0, 667]),
        (333,  1, [0, 2, 0, 1, 334]),
        (334,  1, [1, 2, 0, 0, 666]),
        (667,  1, [1, 2, 0, 0, 667]),
        (1000, 1, [1, 2, 0, 0, 667]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_leaky_queue_spaces_its_callers() {
    plays("leaky 3 10", &[
        (0,   1, [1, 3, 2, 0,   100]),
        (30,  2, [1, 3, 0, 70,  270]),
        (30,  1, [0, 3, 0, 70,  270]),
        (100, 1, [1, 3, 0, 200, 300]),
    ]);
}

#[test]
fn a_fast_bucket_admits_exactly_its_rate() {
    let (mut key, rule) = (Keyspace::default(), rule("token 10 700001"));
    let admitted = (0..=1_000_000).step_by(5).map(|us| {
        key.at(START_US + us)
            .act(&rule, Action::TakeUpTo, 10)
            .allowed
    });
    assert_eq!(admitted.sum::<u64>(), 10 + 700_001);
}
