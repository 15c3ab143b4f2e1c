//! What holds for one rule on every timeline.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use super::model::{Model, Op, Shape};
use super::seeded;
use crate::checks::{Keyspace, START_US, rule};
use crate::{Action, Answer, MAX_COUNT, Millis, Report, Rule};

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
        prop_oneof![1..8u64, 50..400u64],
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

/// `None` if the operation is refused.
fn run(keys: &mut Keyspace, key: &str, rule: &Rule, op: Op) -> Option<Answer> {
    let (action, units) = match op {
        Op::Take(cost) => (Action::Take, cost),
        Op::UpTo(max) => (Action::TakeUpTo, max),
        Op::Charge(units) => (Action::Charge, units),
        Op::Refund { units, ago_ms } => (
            Action::Refund {
                ago: Millis(ago_ms),
            },
            units,
        ),
    };
    keys.try_act((key, rule, units), action)
        .ok()
        .map(|decision| decision.answer)
}

/// Runs a timeline, and shows `check` a copy of the keys before each step, with a cost to try.
fn before_each_step(
    model: &Model,
    steps: &[(i64, Op)],
    mut check: impl FnMut(Keyspace, &Rule, u64),
) {
    let (mut keys, rule) = (Keyspace::default(), rule(&model.text()));
    for (index, &(us, op)) in steps.iter().enumerate() {
        check(keys.at(us).clone(), &rule, 1 + index as u64 % 3);
        run(&mut keys, "k", &rule, op);
    }
}

/// The units in use, and whether there is a ban.
fn standing(keys: &mut Keyspace, key: &str) -> (u64, bool) {
    let summary = keys.on_key(key, |key| key.inspect()).unwrap();
    summary.map_or((0, false), |summary| {
        (
            summary.books.iter().map(|book| book.usage).sum(),
            summary.ban.0 > 0,
        )
    })
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn every_reply_matches_the_naive_model(mut model in models(), steps in timeline(ops())) {
        let (mut keys, rule) = (Keyspace::default(), rule(&model.text()));
        for (us, op) in steps {
            prop_assert_eq!(run(keys.at(us), "k", &rule, op), model.run(op, us), "{:?} at {}", op, us);
        }
    }

    #[test]
    fn a_key_with_one_rule_stays_in_format_1(model in models(), steps in timeline(ops())) {
        before_each_step(&model, &steps, |keys, _, _| assert!(keys.value("k").get(3).is_none_or(|&version| version == 1)));
    }

    #[test]
    fn a_plain_key_is_judged_as_any_other(model in models(), steps in timeline(ops())) {
        let rule = rule(&model.text());
        let (mut plain, mut overridden) = (Keyspace::default(), Keyspace::default());
        overridden.on_key("k", |key| key.set_override(model.text().as_bytes(), None)).unwrap();
        for (us, op) in steps {
            prop_assert_eq!(run(plain.at(us), "k", &rule, op), run(overridden.at(us), "k", &rule, op));
        }
    }

    #[test]
    fn a_denied_call_is_denied_just_before_its_wait_and_allowed_at_it(model in models(), steps in timeline(ops())) {
        before_each_step(&model, &steps, |mut keys, rule, cost| {
            for action in [Action::Peek, Action::Take] {
                let Answer { allowed, wait_ms, .. } = keys.act(rule, action, cost);
                if allowed == 0 && wait_ms != Answer::NEVER {
                    assert_eq!(keys.after(wait_ms - 1).peek(rule, cost).allowed, 0);
                    assert_eq!(keys.after(wait_ms).peek(rule, cost).allowed, 1);
                }
            }
        });
    }

    #[test]
    fn a_denial_takes_nothing_and_writes_only_a_ban(model in models(), steps in timeline(ops())) {
        before_each_step(&model, &steps, |mut before, rule, cost| {
            let (old, mut after) = (standing(&mut before, "k"), before.clone());
            if after.take(rule, cost).allowed == 0 {
                let new = standing(&mut after, "k");
                assert_eq!(old.0, new.0);
                assert_eq!(after.memory != before.memory, !old.1 && new.1);
            }
        });
    }

    #[test]
    fn a_key_is_as_new_by_its_deadline(model in models(), steps in timeline(ops())) {
        before_each_step(&model, &steps, |keys, rule, cost| {
            if let Some((value, deadline)) = keys.memory.get(b"k") {
                let (mut kept, mut gone) = (Keyspace::default(), Keyspace::default());
                kept.memory.set(b"k", value, None);
                let expired_us = 1000 * deadline.unwrap().0;
                assert_eq!(kept.at(expired_us).peek(rule, cost), gone.at(expired_us).peek(rule, cost));
            }
        });
    }

    #[test]
    fn a_refund_undoes_a_take(model in models(), steps in timeline(ops())) {
        prop_assume!(!matches!(model.shape, Shape::Bucket { leaky: true, .. }));
        before_each_step(&model, &steps, |before, rule, units| {
            let mut after = before.clone();
            if after.take(rule, units).allowed == 1 {
                after.act(rule, Action::Refund { ago: Millis::ZERO }, units);
                for (later_ms, cost) in [(0, 0), (0, model.limit), (7, 2), (150, model.limit)] {
                    assert_eq!(after.after(later_ms).peek(rule, cost), before.after(later_ms).peek(rule, cost));
                }
            }
        });
    }

    #[test]
    fn settings_come_and_go_beside_any_usage(model in models(), steps in timeline(ops()), timed in any::<bool>()) {
        before_each_step(&model, &steps, |mut before, rule, cost| {
            let (mut after, length) = (before.clone(), timed.then_some(Millis(5000)));
            after.on_key("k", |key| key.set_override(b"token 1 1", length)).unwrap();
            after.on_key("k", |key| key.adapt(Report::Load { basis_points: 3000 }, Millis(9))).unwrap();
            let summary = after.on_key("k", |key| key.inspect()).unwrap().unwrap();
            assert_eq!((summary.scale_percent, summary.scale_left), (70, Millis(9)));
            assert_eq!(summary.rule_override, Some((b"token 1 1".into(), length)));
            after.on_key("k", |key| key.clear_overrides()).unwrap();
            after.on_key("k", |key| key.adapt(Report::Load { basis_points: 0 }, Millis(9))).unwrap();
            assert_eq!(after.peek(rule, cost), before.peek(rule, cost));
        });
    }

    #[test]
    fn a_step_back_gives_no_quota_and_lengthens_no_wait(model in models(), steps in timeline(ops()), step_ms in 1..10_000_000i64) {
        let (mut keys, rule) = (Keyspace::default(), rule(&model.text()));
        for (us, op) in steps {
            let before = keys.value("k").to_vec();
            run(keys.at(us), "k", &rule, op);
            if keys.value("k") != before {
                let (written, stepped) = (keys.peek(&rule, 0), keys.after(-step_ms).peek(&rule, 0));
                let longest_ms = match model.shape {
                    Shape::Fixed { window_ms, aligned: true } => 2 * window_ms,
                    Shape::Fixed { window_ms, .. } | Shape::Sliding { window_ms } => window_ms,
                    Shape::Bucket { .. } => written.reset_ms,
                };
                prop_assert!(stepped.remaining <= written.remaining);
                prop_assert!(stepped.reset_ms <= longest_ms.max(model.ban_ms.unwrap_or(0)));
                if let (Shape::Fixed { window_ms, aligned: true }, None, 1..) = (model.shape, model.ban_ms, stepped.reset_ms) {
                    prop_assert_eq!((us / 1000 - step_ms + stepped.reset_ms) % window_ms, 0);
                }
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
        let (mut keys, mut admitted) = (Keyspace::default(), Vec::new());
        for (us, cost) in steps {
            let within = |span_ms: i64| {
                let recent = admitted.iter().filter(|&&(ms, _)| us / 1000 < ms + span_ms);
                recent.map(|&(_, units)| units).sum::<u64>()
            };
            if keys.at(us).take(&rule, cost).allowed == 1 {
                prop_assert!(within(window_ms) + cost <= limit);
                admitted.push((us / 1000, cost));
            } else {
                prop_assert!(within(window_ms + grace_ms) + cost > limit);
            }
        }
    }

    #[test]
    fn a_shadow_answers_as_the_rule_would_but_admits(model in models(), steps in timeline(0..4u64)) {
        let (enforced, shadow) = (rule(&model.text()), rule(&(model.text() + " shadow")));
        let (mut real, mut rehearsal) = (Keyspace::default(), Keyspace::default());
        for (us, cost) in steps {
            let expected = real.at(us).try_act(("k", &enforced, cost), Action::Take).unwrap();
            let rehearsed = rehearsal.at(us).try_act(("k", &shadow, cost), Action::Take).unwrap();
            prop_assert_eq!(rehearsed.answer, Answer { allowed: 1, wait_ms: 0, ..expected.answer });
            prop_assert_eq!(rehearsed.outcome.shadow_denied, expected.outcome.denied);
            prop_assert_eq!(rehearsed.outcome.started_ban, expected.outcome.started_ban);
        }
    }

    #[test]
    fn a_batch_takes_from_all_or_from_none(histories in vec((models(), timeline(ops()), 1..4u64), 2..5)) {
        let us = histories.iter().map(|(_, steps, _)| steps[steps.len() - 1].0).max().unwrap();
        let (mut keys, mut alone, mut rules) = (Keyspace::default(), Vec::new(), Vec::new());
        let names = &["a", "b", "c", "d"][..histories.len()];
        for ((model, steps, cost), name) in histories.iter().zip(names) {
            // Waits that hold one another up have tests of their own.
            let mut model = model.clone();
            if let Shape::Bucket { leaky, max_wait_ms, .. } = &mut model.shape {
                (*leaky, *max_wait_ms) = (false, None);
            }
            let (rule, shift_us) = (rule(&model.text()), us - steps[steps.len() - 1].0);
            for &(at_us, op) in steps {
                run(keys.at(at_us + shift_us), name, &rule, op);
            }
            alone.push(run(&mut keys.clone(), name, &rule, Op::Take(*cost)).unwrap());
            rules.push(rule);
        }
        let triples: Vec<_> = (0..names.len()).map(|index| (names[index], &rules[index], histories[index].2)).collect();
        let mut before = keys.clone();
        let (answer, position) = keys.run(None, &triples, |transaction, limits| {
            transaction.all(limits, false).map(|taken| (taken.answer, taken.position)).unwrap()
        });

        let admitted = alone.iter().all(|answer| answer.allowed == 1);
        let looseness = |answer: &Answer| match (admitted, answer.allowed, answer.wait_ms) {
            (true, ..) => answer.remaining as f64 / answer.limit as f64,
            (false, 1, _) => f64::INFINITY,
            (false, _, Answer::NEVER) => f64::NEG_INFINITY,
            (false, _, wait_ms) => -wait_ms as f64,
        };
        let tightest = (0..alone.len()).min_by(|&a, &b| looseness(&alone[a]).total_cmp(&looseness(&alone[b]))).unwrap();
        prop_assert_eq!((answer, position), (alone[tightest], tightest));
        for (name, _, cost) in triples {
            let taken = standing(&mut keys, name).0 - standing(&mut before, name).0;
            prop_assert_eq!(taken, if admitted { cost } else { 0 });
        }
    }

    #[test]
    fn each_is_one_take_after_another(models in vec(models(), 3), steps in timeline(vec((0..3usize, 0..4usize, 0..4u64), 1..12))) {
        let mut rules: Vec<_> = models.iter().map(|model| rule(&model.text())).collect();
        rules.push(rule("sliding 5000 1m"));
        let (mut together, mut apart) = (Keyspace::default(), Keyspace::default());
        for (us, calls) in steps {
            let triples: Vec<_> = calls.iter().map(|&(key, rule, cost)| (["a", "b", "c"][key], &rules[rule], cost)).collect();
            let expected: Vec<_> = triples.iter().map(|&triple| apart.at(us).try_act(triple, Action::Take).unwrap()).collect();
            let decisions = together.at(us).run(None, &triples, |transaction, limits| transaction.each(limits).unwrap().to_vec());
            prop_assert_eq!(decisions, expected);
        }
    }
}

#[test]
fn long_logs_match_the_naive_model() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut model = Model::new(Shape::Sliding { window_ms: 900 }, 500, None);
    let (mut keys, rule) = (Keyspace::default(), rule(&model.text()));
    for step in 0..12_000 {
        keys.now_us += rng.i64(0..if step / 2000 % 2 == 0 { 3000 } else { 40_000 });
        let op = match rng.u32(..30) {
            0 => Op::Refund {
                units: rng.u64(..60),
                ago_ms: rng.i64(0..1000),
            },
            1 => Op::Take(rng.u64(..500)),
            _ => Op::Take(1),
        };
        assert_eq!(
            run(&mut keys, "k", &rule, op),
            model.run(op, keys.now_us),
            "step {step}"
        );
    }
}

/// `Keyspace` checks the length after every write.
#[test]
fn a_value_stays_within_256_kib_whatever_is_charged() {
    let four = |limit| {
        [3653, 3652, 3651, 3650]
            .map(|days| format!("sliding {limit} {days}d"))
            .join(" and ")
    };
    for (text, units, pause_us) in [
        ("sliding 10000 3653d", 1, 1000),
        ("sliding 1 3653d", MAX_COUNT / 100, 1000),
        ("sliding 1e15 3653d", MAX_COUNT / 100, 31_562_000_000),
        (&four("10000"), 1, 1000),
        (&four("1e15"), MAX_COUNT / 100, 31_562_000_000),
    ] {
        let (mut keys, rule, mut longest) = (Keyspace::default(), rule(text), 0);
        for step in 0..25_000 {
            keys.at(START_US + step * pause_us)
                .act(&rule, Action::Charge, units);
            longest = longest.max(keys.value("k").len());
        }
        assert!(
            (70_000..=256 * 1024).contains(&longest),
            "{text}: {longest}"
        );
        assert_eq!(keys.peek(&rule, 1).allowed, 0, "{text}");
    }
}
