//! Tickets, leases and breakers against naive models.

use fastrand::Rng;

use crate::checks::{Keyspace, Triple, rule};
use crate::{Answer, BreakerState, Ending, Fault, Millis};

#[test]
fn leases_never_pass_the_limit_and_lapse_at_most_a_second_late() {
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let (limit, longest_ms) = (
            rng.choice([1, 5, 40, 900]).unwrap(),
            rng.choice([900, 20_000, 900_000]).unwrap(),
        );
        let (mut keys, rule) = (Keyspace::default(), rule(&format!("concurrent {limit}")));
        // Each ticket's name, units and end. An ended lease can make another in its second late.
        let mut holders: Vec<(String, u64, i64)> = Vec::new();
        for number in 0..1500 {
            keys.now_us += 1000 * rng.i64(0..60);
            let (now_ms, length) = (keys.now().ms.0, Millis(rng.i64(1..longest_ms)));
            let held_after = |grace_ms| {
                holders
                    .iter()
                    .filter(|holder| now_ms < holder.2 + grace_ms)
                    .map(|holder| holder.1)
                    .sum::<u64>()
            };
            let (held, held_at_most) = (held_after(0), held_after(1000));
            let remaining = keys.peek(&rule, 0).remaining;
            assert!(
                held <= limit
                    && (limit.saturating_sub(held_at_most)..=limit - held).contains(&remaining),
                "seed {seed}"
            );
            let chosen = rng.usize(..holders.len().max(1));
            match (rng.u32(..10), holders.get(chosen).cloned()) {
                (0..3, Some((name, units, end_ms))) => {
                    assert_eq!(
                        keys.end(&name, Ending::Ok, &[("k", &rule, units)]),
                        Ok(now_ms < end_ms)
                    );
                    holders.retain(|holder| holder.0 != name || end_ms <= now_ms);
                }
                (3, Some((name, units, end_ms))) => {
                    assert_eq!(
                        keys.renew(&name, length, &[("k", &rule, units)]),
                        Ok(now_ms < end_ms)
                    );
                    holders[chosen].2 = if now_ms < end_ms {
                        now_ms + length.0
                    } else {
                        end_ms
                    };
                }
                _ => {
                    let (name, units) = (format!("t{number}"), rng.u64(1..=limit.min(3)));
                    let Answer {
                        allowed, wait_ms, ..
                    } = keys.begin(&name, length, &[("k", &rule, units)]).unwrap();
                    assert_eq!(allowed == 1, units <= remaining);
                    if allowed == 1 {
                        holders.push((name, units, now_ms + length.0));
                    } else if number % 8 == 0 {
                        assert_eq!(
                            [wait_ms - 1, wait_ms]
                                .map(|millis| keys.after(millis).peek(&rule, units).allowed),
                            [0, 1]
                        );
                    }
                }
            }
            holders.retain(|holder| now_ms < holder.2 + 1000);
        }
    }
}

#[test]
fn leases_in_too_many_different_seconds_are_refused_with_the_value_in_bounds() {
    let (mut keys, rule) = (
        Keyspace::default(),
        rule("concurrent 1e6 and sliding 1e4 3653d"),
    );
    let mut seconds: Vec<i64> = (1..=10_241).collect();
    Rng::with_seed(1).shuffle(&mut seconds);
    let only_leases = crate::checks::rule("concurrent 1e6");
    keys.begin("first", Millis(1), &[("k", &rule, 1)]).unwrap();
    let results: Vec<_> = seconds
        .iter()
        .map(|second| {
            keys.now_us += 1000;
            let length =
                Millis(1_000_000 + 1000 * second - keys.now().ms.0 % 1_000_000 + 1_000_000);
            keys.begin(&format!("t{second}"), length, &[("k", &only_leases, 1)])
                .map_err(|refusal| refusal.fault)
        })
        .collect();
    assert_eq!(
        results[10_239].as_ref().map(|answer| answer.remaining),
        Ok(1_000_000 - 10_240)
    );
    assert_eq!(results[10_240], Err(Fault::TooManyLeaseEnds(10_240)));
}

const RULES: [&str; 9] = [
    "fixed 40 2s",
    "fixed 90 5s align",
    "sliding 30 1s",
    "sliding 200 9s buckets 3",
    "token 25 10/s",
    "token 60 3/s maxwait 1s",
    "concurrent 12",
    "token 30 20/s and concurrent 9 and fixed 70 3s",
    "sliding 5 1s shadow",
];

#[test]
fn a_call_sent_twice_changes_nothing_and_a_cancelled_one_restores_every_limit() {
    let rules = RULES.map(rule);
    for seed in 0..150 {
        let (mut rng, mut keys, mut open) = (Rng::with_seed(seed), Keyspace::default(), Vec::new());
        let choices = [(); 3].map(|()| &rules[rng.usize(..rules.len())]);
        for number in 0..200 {
            keys.now_us += 1000 * rng.i64(0..150);
            let name = format!("t{number}");
            let triples: Vec<Triple> = ["a", "b"]
                .map(|key| (key, rng.choice(choices).unwrap(), rng.u64(..6)))
                .into();
            let books = |keys: &mut Keyspace| {
                ["a", "b"].map(|key| {
                    keys.on_key(key, |key| key.inspect())
                        .unwrap()
                        .map_or(Vec::new(), |summary| summary.books)
                })
            };
            let before = books(&mut keys);
            let first = keys.begin(&name, Millis(3000), &triples).unwrap();
            if first.allowed == 0 {
                assert!(keys.value(&name).is_empty());
                continue;
            }
            let once = keys.memory.clone();
            let again = keys.begin(&name, Millis(9000), &triples).unwrap();
            assert_eq!((again, &keys.memory), (first, &once), "seed {seed}");

            let mut cancelled = keys.clone();
            assert_eq!(cancelled.end(&name, Ending::Cancelled, &triples), Ok(true));
            for (before, after) in before.iter().zip(books(&mut cancelled)) {
                // New books may have inherited, and a pace that was not known may be now.
                for old in before {
                    let is_same = |new: &&crate::BookSummary| {
                        new.kind == old.kind && (old.pace.is_none() || new.pace == old.pace)
                    };
                    assert!(
                        after
                            .iter()
                            .filter(is_same)
                            .any(|new| new.usage == old.usage),
                        "seed {seed}: {old:?} in {after:?}"
                    );
                }
                assert!(
                    after.iter().all(|new| before
                        .iter()
                        .any(|old| old.kind == new.kind && new.usage <= old.usage)),
                    "seed {seed}"
                );
            }

            open.push((name, triples));
            if rng.u32(..4) > 0 {
                let (name, mut triples) = open.swap_remove(rng.usize(..open.len()));
                triples
                    .iter_mut()
                    .for_each(|triple| triple.2 = rng.u64(..8));
                triples.reverse();
                keys.end(&name, Ending::Ok, &triples).unwrap();
                let once = keys.memory.clone();
                assert_eq!(
                    (keys.end(&name, Ending::Ok, &triples), &keys.memory),
                    (Ok(false), &once)
                );
            }
        }
    }
}

/// The contract of a breaker, keeping every result.
#[derive(Default)]
struct NaiveBreaker {
    /// Counts the changes of state.
    era: u32,
    open_until_ms: Option<i64>,
    successes: u64,
    results: Vec<(i64, bool)>,
}

struct Call {
    name: String,
    era: u32,
    began_ms: i64,
    lapses_ms: i64,
}

#[test]
fn a_breaker_follows_the_contract() {
    const STEP_MS: i64 = 100;
    let mut states_seen = [0; 3];
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        // Every time is a whole step, and so is every sixteenth of the window.
        let (window_ms, open_ms, slow_ms) = (
            16 * STEP_MS,
            STEP_MS * rng.i64(1..9),
            STEP_MS * rng.i64(2..12),
        );
        let (probes, failures, min_calls, by_share) =
            (rng.u64(1..4), rng.usize(1..5), rng.usize(1..7), rng.bool());
        let threshold = if by_share {
            format!("{}% 1600ms mincalls {min_calls}", 25 * failures)
        } else {
            format!("{failures} 1600ms")
        };
        let rule = rule(&format!(
            "breaker {threshold} slow {slow_ms}ms open {open_ms}ms probes {probes}"
        ));
        let (mut keys, mut model, mut calls) = (
            Keyspace::default(),
            NaiveBreaker::default(),
            Vec::<Call>::new(),
        );
        let triples = [("k", &rule, 1)];
        for number in 0..400 {
            keys.now_us += 1000 * STEP_MS * rng.i64(0..2);
            let now_ms = keys.now().ms.0;
            calls.retain(|call| now_ms < call.lapses_ms);
            let state = match model.open_until_ms {
                None => BreakerState::Closed,
                Some(until_ms) if now_ms < until_ms => BreakerState::Open,
                Some(_) => BreakerState::HalfOpen,
            };
            states_seen[state as usize] += 1;
            let summary = keys.on_key("k", |key| key.inspect()).unwrap();
            assert_eq!(
                summary
                    .and_then(|summary| summary.books[0].state)
                    .unwrap_or(BreakerState::Closed),
                state,
                "seed {seed}"
            );

            let length = Millis(STEP_MS * rng.i64(1..25));
            if calls.is_empty() || rng.bool() {
                let lapses: Vec<_> = calls
                    .iter()
                    .filter(|call| call.era == model.era)
                    .map(|call| call.lapses_ms)
                    .collect();
                let wait_ms = match state {
                    BreakerState::Open => model.open_until_ms.unwrap() - now_ms,
                    BreakerState::HalfOpen if model.successes + lapses.len() as u64 == probes => {
                        lapses.iter().min().unwrap() - now_ms
                    }
                    _ => 0,
                };
                let name = format!("t{number}");
                let answer = keys.begin(&name, length, &triples).unwrap();
                let expected = (
                    (wait_ms == 0).into(),
                    1,
                    (state == BreakerState::Closed).into(),
                    wait_ms,
                );
                assert_eq!(
                    (
                        answer.allowed,
                        answer.limit,
                        answer.remaining,
                        answer.wait_ms
                    ),
                    expected,
                    "seed {seed}"
                );
                calls.extend((wait_ms == 0).then_some(Call {
                    name,
                    era: model.era,
                    began_ms: now_ms,
                    lapses_ms: now_ms + length.0,
                }));
                continue;
            }
            let call = calls.swap_remove(rng.usize(..calls.len()));
            if rng.u32(..8) == 0 {
                assert_eq!(keys.renew(&call.name, length, &triples), Ok(true));
                calls.push(Call {
                    lapses_ms: now_ms + length.0,
                    ..call
                });
                continue;
            }
            let ending = rng
                .choice([
                    Ending::Ok,
                    Ending::Ok,
                    Ending::Ok,
                    Ending::Failed,
                    Ending::Cancelled,
                ])
                .unwrap();
            assert_eq!(keys.end(&call.name, ending, &triples), Ok(true));
            if ending == Ending::Cancelled || call.era != model.era {
                continue;
            }
            let failed = ending == Ending::Failed || now_ms - call.began_ms > slow_ms;
            model.results.push((now_ms, failed));
            model.results.retain(|&(ms, _)| now_ms < ms + window_ms);
            let (all, bad) = (
                model.results.len(),
                model.results.iter().filter(|result| result.1).count(),
            );
            model.successes += u64::from(state == BreakerState::HalfOpen && !failed);
            let opens = match state {
                BreakerState::Closed if by_share => all >= min_calls && 4 * bad >= failures * all,
                BreakerState::Closed => bad >= failures,
                _ => failed,
            };
            if opens || model.successes == probes {
                model = NaiveBreaker {
                    era: model.era + 1,
                    open_until_ms: opens.then_some(now_ms + open_ms),
                    ..NaiveBreaker::default()
                };
            }
        }
    }
    assert!(
        states_seen.iter().all(|&count| count > 5000),
        "{states_seen:?}"
    );
}
