//! What holds for every rule on every timeline.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use super::model::{Model, Shape};
use super::seeded;
use super::sim::{Key, Op, START_US, rule};
use crate::format;
use crate::limiter::{
    self, Answer, Limiter, MAX_COUNT, Meter, Now, OnOtherAlgorithm, Override, Record, Report,
    Scale, Span,
};

fn models() -> impl Strategy<Value = Model> {
    let window_ms = || prop_oneof![1..40i64, 100..3000i64];
    let bucket = (any::<bool>(), 1..30i64, 1..400i64, option::of(0..300i64));
    let shape = prop_oneof![
        (window_ms(), any::<bool>())
            .prop_map(|(window_ms, aligned)| Shape::Fixed { window_ms, aligned }),
        window_ms().prop_map(|window_ms| Shape::Sliding { window_ms }),
        bucket.prop_map(|(leaky, count, period_ms, max_wait_ms)| Shape::Bucket {
            leaky,
            count,
            period_ms,
            max_wait_ms
        }),
    ];
    (
        shape,
        prop_oneof![0..8u64, 50..400u64],
        option::weighted(0.3, 1..200i64),
    )
        .prop_map(|(shape, limit, ban_ms)| Model::new(shape, limit, ban_ms))
}

fn ops() -> impl Strategy<Value = Op> {
    prop_oneof![
        12 => (0..4u64).prop_map(Op::Take),
        1 => (0..450u64).prop_map(Op::Take),
        1 => (1..9u64).prop_map(Op::UpTo),
        1 => (0..9u64).prop_map(Op::Charge),
        2 => (0..9u64, prop_oneof![Just(0), 0..300i64]).prop_map(|(units, ago_ms)| Op::Refund { units, ago_ms }),
    ]
}

/// Steps, each with its time in microseconds.
fn timeline<T: std::fmt::Debug>(
    step: impl Strategy<Value = T>,
) -> impl Strategy<Value = Vec<(i64, T)>> {
    let pause_us =
        prop_oneof![10 => Just(0), 30 => 0..5000i64, 4 => 0..50_000i64, 1 => 0..900_000i64];
    vec((pause_us, step), 1..250).prop_map(|mut steps| {
        let mut us = START_US;
        for (time, _) in &mut steps {
            us += *time;
            *time = us;
        }
        steps
    })
}

/// Runs a timeline, and shows `check` the key before each step.
fn before_each_step(model: &Model, steps: &[(i64, Op)], mut check: impl FnMut(&Key, i64, u64)) {
    let (mut key, rule) = (Key::default(), rule(&model.text()));
    for (index, &(us, op)) in steps.iter().enumerate() {
        check(&key, us, 1 + index as u64 % 3);
        key.try_run(&rule, op, us).unwrap();
    }
}

fn decoded(key: &Key, us: i64) -> Record<'_> {
    let mut record = Record::default();
    if !key.value.is_empty() {
        format::decode(&key.value, Now::from_micros(us), &mut record).unwrap();
    }
    record
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn every_reply_matches_the_naive_model(mut model in models(), steps in timeline(ops())) {
        let (mut key, rule) = (Key::default(), rule(&model.text()));
        for (us, op) in steps {
            prop_assert_eq!(key.try_run(&rule, op, us).unwrap(), model.run(op, us), "{:?} at {}", op, us);
        }
    }

    #[test]
    fn a_denied_call_is_denied_just_before_its_wait_and_allowed_at_it(model in models(), steps in timeline(ops())) {
        let rule = rule(&model.text());
        before_each_step(&model, &steps, |key, us, cost| {
            let mut key = key.clone();
            let Answer { allowed, wait_ms, .. } = key.run(&rule, Op::Take(cost), us);
            if allowed == 0 && wait_ms != Answer::NEVER {
                assert_eq!(key.peek(&rule, cost, us + 1000 * (wait_ms - 1)).allowed, 0);
                assert_eq!(key.peek(&rule, cost, us + 1000 * wait_ms).allowed, 1);
            }
        });
    }

    #[test]
    fn a_denial_takes_nothing_and_writes_only_a_ban(model in models(), steps in timeline(ops())) {
        let rule = rule(&model.text());
        before_each_step(&model, &steps, |before, us, cost| {
            let mut after = before.clone();
            if after.run(&rule, Op::Take(cost), us).allowed == 0 {
                let (old, new) = (decoded(before, us), decoded(&after, us));
                assert_eq!(old.usage.used(), new.usage.used());
                assert_eq!(after.value != before.value, old.ban.is_none() && new.ban.is_some());
            }
        });
    }

    #[test]
    fn an_expired_key_equals_no_key(model in models(), steps in timeline(ops())) {
        let rule = rule(&model.text());
        before_each_step(&model, &steps, |key, _, cost| {
            // A bucket counts microseconds, so the deadline's own millisecond may still matter.
            if let Some(expired_us) = key.expires_ms.map(|ms| 1000 * (ms + 1)) {
                assert_eq!(key.peek(&rule, cost, expired_us), Key::default().peek(&rule, cost, expired_us));
            }
        });
    }

    #[test]
    fn a_refund_undoes_a_take(model in models(), steps in timeline(ops())) {
        prop_assume!(!matches!(model.shape, Shape::Bucket { leaky: true, .. }));
        let rule = rule(&model.text());
        before_each_step(&model, &steps, |before, us, units| {
            let mut after = before.clone();
            if after.run(&rule, Op::Take(units), us).allowed == 1 {
                after.run(&rule, Op::Refund { units, ago_ms: 0 }, us);
                for (later_us, cost) in [(0, 0), (0, model.limit), (7_300, 2), (150_000, model.limit)] {
                    assert_eq!(after.peek(&rule, cost, us + later_us), before.peek(&rule, cost, us + later_us));
                }
            }
        });
    }

    #[test]
    fn settings_round_trip_beside_any_usage(model in models(), steps in timeline(ops()), load in 0..10_000u64, timed in any::<bool>()) {
        let rule = rule(&model.text());
        before_each_step(&model, &steps, |before, us, cost| {
            let span = Span::starting(Now::from_micros(us), 5000);
            let scale = Scale::after(None, Report::Load { basis_points: load }, span);
            let rule_override = Override { words: b"token 1 1", span: timed.then_some(span) };
            let mut after = before.clone();
            after.edit(us, |record, _| (record.scale, record.rule_override) = (Some(scale), Some(rule_override)));
            let record = decoded(&after, us);
            assert_eq!((record.scale, record.rule_override), (Some(scale), Some(rule_override)));
            after.edit(us, |record, _| (record.scale, record.rule_override) = (None, None));
            assert_eq!(after.peek(&rule, cost, us), before.peek(&rule, cost, us));
        });
    }

    #[test]
    fn a_step_back_gives_no_quota_and_lengthens_no_wait(model in models(), steps in timeline(ops()), step_us in 1..10_000_000_000i64) {
        // A limit of 0 locks out for good by itself.
        prop_assume!(model.limit > 0);
        let rule = rule(&model.text());
        let mut key = Key::default();
        for (us, op) in steps {
            let before = key.value.clone();
            key.try_run(&rule, op, us).unwrap();
            if key.value != before {
                let (written, stepped) = (key.peek(&rule, 0, us), key.peek(&rule, 0, us - step_us));
                let longest_ms = match model.shape {
                    Shape::Fixed { window_ms, .. } | Shape::Sliding { window_ms } => window_ms,
                    Shape::Bucket { .. } => written.reset_ms,
                };
                prop_assert!(stepped.remaining <= written.remaining);
                prop_assert!(stepped.reset_ms <= longest_ms.max(model.ban_ms.unwrap_or(0)));
            }
        }
    }

    #[test]
    fn no_window_holds_more_than_the_limit_however_it_is_bucketed(
        limit in 1..60u64, window_ms in 1..700i64, buckets in option::of(1..40i64), steps in timeline(1..5u64),
    ) {
        let option = buckets.map_or(String::new(), |buckets| format!("buckets {buckets}"));
        let rule = rule(&format!("sliding {limit} {window_ms}ms {option}"));
        let grace_ms = buckets.map_or(0, |buckets| window_ms / buckets);
        let (mut key, mut admitted) = (Key::default(), Vec::new());
        for (us, cost) in steps {
            let within = |span_ms: i64| {
                let recent = admitted.iter().filter(|&&(ms, _)| us / 1000 < ms + span_ms);
                recent.map(|&(_, units)| units).sum::<u64>()
            };
            if key.run(&rule, Op::Take(cost), us).allowed == 1 {
                prop_assert!(within(window_ms) + cost <= limit);
                admitted.push((us / 1000, cost));
            } else {
                prop_assert!(within(window_ms + grace_ms) + cost > limit);
            }
        }
    }

    #[test]
    fn a_shadow_keeps_the_same_books(model in models(), steps in timeline(0..4u64)) {
        let (enforced, shadow) = (rule(&model.text()), rule(&(model.text() + " shadow")));
        let (mut real, mut rehearsal) = (Key::default(), Key::default());
        for (us, cost) in steps {
            let expected = Answer { allowed: 1, wait_ms: 0, ..real.run(&enforced, Op::Take(cost), us) };
            prop_assert_eq!(rehearsal.run(&shadow, Op::Take(cost), us), expected);
            prop_assert_eq!(&rehearsal.value, &real.value);
        }
    }

    #[test]
    fn a_batch_takes_from_all_or_from_none(histories in vec((models(), timeline(ops()), 1..4u64), 2..5)) {
        let us = histories.iter().map(|(_, steps, _)| steps[steps.len() - 1].0).max().unwrap();
        let rules: Vec<_> = histories.iter().map(|(model, ..)| rule(&model.text())).collect();
        let (mut keys, mut alone) = (Vec::new(), Vec::new());
        for ((_, steps, cost), rule) in histories.iter().zip(&rules) {
            let (mut key, shift_us) = (Key::default(), us - steps[steps.len() - 1].0);
            for &(at_us, op) in steps {
                key.try_run(rule, op, at_us + shift_us).unwrap();
            }
            alone.push(key.peek(rule, *cost, us));
            keys.push(key);
        }
        let mut limiters: Vec<_> = keys.iter().zip(&rules).map(|(key, rule)| {
            let mut limiter = Limiter::new(Now::from_micros(us));
            limiter.record = decoded(key, us);
            limiter.follow(rule, OnOtherAlgorithm::Refuse).unwrap();
            limiter
        }).collect();
        let (answer, position) = limiter::take(&mut limiters, |position| histories[position].2);

        let admitted = alone.iter().all(|answer| answer.allowed == 1);
        let rivals = alone.iter().filter(|answer| admitted || answer.allowed == 0);
        let wait_ms = rivals.map(|answer| answer.wait_ms).max_by_key(|&wait_ms| wait_ms as u64).unwrap();
        prop_assert_eq!(answer, Answer { allowed: admitted.into(), wait_ms, ..alone[position] });
        for ((limiter, key), (.., cost)) in limiters.iter().zip(&keys).zip(&histories) {
            let taken = limiter.record.usage.used() - decoded(key, us).usage.used();
            prop_assert_eq!(taken, if admitted { *cost } else { 0 });
        }
    }
}

#[test]
fn long_logs_match_the_naive_model() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut model = Model::new(Shape::Sliding { window_ms: 900 }, 500, None);
    let (mut key, rule, mut us) = (Key::default(), rule(&model.text()), START_US);
    for step in 0..12_000 {
        us += rng.i64(0..if step / 2000 % 2 == 0 { 3000 } else { 40_000 });
        let op = match rng.u32(..30) {
            0 => Op::Refund {
                units: rng.u64(..60),
                ago_ms: rng.i64(0..1000),
            },
            1 => Op::Take(rng.u64(..500)),
            _ => Op::Take(1),
        };
        assert_eq!(
            Some(key.run(&rule, op, us)),
            model.run(op, us),
            "step {step}"
        );
    }
}

/// `Key` checks the length after every write.
#[test]
fn a_value_stays_within_256_kib_whatever_is_charged() {
    for (text, units, pause_us) in [
        ("sliding 10000 3653d", 1, 1000),
        ("sliding 1 3653d", MAX_COUNT / 100, 1000),
        ("sliding 1e15 3653d", MAX_COUNT / 100, 31_562_000_000),
    ] {
        let (mut key, rule, mut longest) = (Key::default(), rule(text), 0);
        for step in 0..25_000 {
            key.run(&rule, Op::Charge(units), START_US + step * pause_us);
            longest = longest.max(key.value.len());
        }
        assert!(
            (70_000..=256 * 1024).contains(&longest),
            "{text}: {longest}"
        );
    }
}
