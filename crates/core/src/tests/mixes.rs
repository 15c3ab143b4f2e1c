//! Several rules on one key, with overrides, shadows, scales, charges and steps of the clock.

use fastrand::Rng;

use crate::checks::{Keyspace, rule};
use crate::{Action, Answer, Millis, Report, Rule, RuleScale, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Pace {
    Fixed,
    Aligned,
    Sliding,
    Token,
    Leaky,
}

/// One part of a rule, and what has been admitted under it.
#[derive(Clone, Debug)]
struct Watched {
    pace: Pace,
    limit: u64,
    /// The window, or the time that `count` units take to refill.
    length_ms: i64,
    count: u64,
    /// The time, as if the clock had never stepped, the units, and when their books were to reset.
    admitted: Vec<(i64, u64, i64)>,
}

#[derive(Debug)]
struct Tested {
    text: String,
    rule: Rule,
    parts: Vec<Watched>,
    ban_ms: i64,
    is_shadow: bool,
}

impl Watched {
    fn random(rng: &mut Rng) -> Self {
        Self {
            pace: rng
                .choice([
                    Pace::Fixed,
                    Pace::Aligned,
                    Pace::Sliding,
                    Pace::Token,
                    Pace::Leaky,
                ])
                .unwrap(),
            limit: if rng.bool() {
                rng.u64(3..12)
            } else {
                rng.u64(12..300)
            },
            length_ms: rng
                .choice([50, 100, 200, 500, 1000, 2000, 6000, 60_000])
                .unwrap(),
            count: rng.u64(1..20),
            admitted: Vec::new(),
        }
    }

    fn text(&self) -> String {
        let Self {
            limit,
            length_ms,
            count,
            ..
        } = self;
        match self.pace {
            Pace::Fixed => format!("fixed {limit} {length_ms}ms"),
            Pace::Aligned => format!("fixed {limit} {length_ms}ms align"),
            Pace::Sliding => format!("sliding {limit} {length_ms}ms"),
            Pace::Token => format!("token {limit} {count}/{length_ms}ms"),
            Pace::Leaky => format!("leaky {limit} {count}/{length_ms}ms"),
        }
    }

    fn is_bucket(&self) -> bool {
        matches!(self.pace, Pace::Token | Pace::Leaky)
    }

    fn has_pace_of(&self, other: &Self) -> bool {
        let speed =
            |a: &Self, b: &Self| a.length_ms * if a.is_bucket() { b.count as i64 } else { 1 };
        self.pace == other.pace && speed(self, other) == speed(other, self)
    }

    /// Records an admission, and checks that those under this part do not exceed it.
    fn admit(&mut self, ms: i64, units: u64, reset_ms: Option<i64>, has_stepped: bool) {
        self.admitted
            .push((ms, units, reset_ms.map_or(ms, |reset_ms| ms + reset_ms)));
        let mut total = 0;
        for &(since_ms, units, ends_ms) in self.admitted.iter().rev() {
            let elapsed_ms = ms - since_ms;
            let (counts, refilled) = match self.pace {
                Pace::Aligned if !has_stepped => {
                    (since_ms / self.length_ms == ms / self.length_ms, 0)
                }
                Pace::Fixed | Pace::Aligned => (ms < ends_ms && !has_stepped, 0),
                Pace::Sliding => (elapsed_ms < self.length_ms, 0),
                Pace::Token | Pace::Leaky => (
                    true,
                    (self.count as i64 * elapsed_ms / self.length_ms) as u64,
                ),
            };
            total += if counts { units } else { 0 };
            assert!(
                total <= self.limit + refilled,
                "{} admitted {total} in {elapsed_ms} ms",
                self.text()
            );
        }
        // Two fixed windows can meet, but never three.
        let within_one = self
            .admitted
            .iter()
            .filter(|(since_ms, ..)| ms - since_ms < self.length_ms);
        assert!(
            self.is_bucket()
                || has_stepped
                || within_one.map(|(_, units, _)| units).sum::<u64>() <= 2 * self.limit
        );
    }

    /// The longest wait that it could impose by itself.
    fn longest_wait_ms(&self, cost: u64, has_stepped: bool) -> i64 {
        match self.pace {
            Pace::Token | Pace::Leaky => (cost * self.length_ms as u64).div_ceil(self.count) as i64,
            Pace::Aligned if has_stepped => 2 * self.length_ms,
            _ => self.length_ms,
        }
    }
}

/// Up to four rules, with up to six different paces among them.
fn random_rules(rng: &mut Rng) -> Vec<Tested> {
    let mut seen: Vec<Watched> = Vec::new();
    let mut one = |index: usize| {
        let mut parts = Vec::new();
        while parts.is_empty() || (index < 2 && parts.len() < 2 && rng.u32(..4) == 0) {
            let mut part = Watched::random(rng);
            part.pace = seen
                .first()
                .filter(|_| rng.bool())
                .map_or(part.pace, |first| first.pace);
            if !seen.iter().any(|other| other.has_pace_of(&part)) {
                seen.push(part.clone());
                parts.push(part);
            }
        }
        let (ban_ms, is_shadow) = (
            if rng.u32(..5) == 0 {
                rng.i64(1..300)
            } else {
                0
            },
            rng.u32(..6) == 0,
        );
        let options = [
            (ban_ms > 0, format!(" ban {ban_ms}ms")),
            (is_shadow, " shadow".into()),
        ];
        let options: String = options
            .into_iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, text)| text)
            .collect();
        let text = parts
            .iter()
            .map(|part| part.text() + &options)
            .collect::<Vec<_>>()
            .join(" and ");
        Tested {
            rule: rule(&text),
            text,
            parts,
            ban_ms,
            is_shadow,
        }
    };
    (0..4).map(&mut one).collect()
}

fn play(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let mut rules = random_rules(&mut rng);
    rules.truncate(rng.usize(2..=4));
    let (may_step, may_scale, may_charge) =
        (rng.u32(..4) == 0, rng.u32(..3) == 0, rng.u32(..3) == 0);
    let longest_ban_ms = rules.iter().map(|rule| rule.ban_ms).max().unwrap();
    let has_queue_in_company = rules.iter().any(|rule| {
        rule.parts
            .iter()
            .filter(|part| part.pace == Pace::Leaky)
            .count()
            > 1
    });
    let (mut keys, mut stepped_ms, mut favourite) = (Keyspace::default(), 0, 0);
    for _ in 0..400 {
        keys.now_us +=
            1000 * [0, rng.i64(0..10), rng.i64(0..60), rng.i64(0..700)][rng.usize(..7) / 2];
        if rng.u32(..12) == 0 {
            favourite = rng.usize(..rules.len());
        }
        let caller = if rng.bool() {
            favourite
        } else {
            rng.usize(..rules.len())
        };
        let (length, cost) = (Millis(rng.i64(1..1500)), rng.u64(1..4));
        match rng.u32(..100) {
            0 if may_step => {
                (keys.now_us, stepped_ms) = (keys.now_us - 1000 * length.0, stepped_ms + length.0)
            }
            1..3 => keys
                .on_key("k", |key| {
                    key.set_override(rules[caller].text.as_bytes(), Some(length))
                })
                .unwrap(),
            3 => keys
                .on_key("k", |key| key.set_override(b"fixed 0 1s", Some(length)))
                .unwrap(),
            4 => keys
                .on_key("k", |key| {
                    key.set_override(rules[caller].text.as_bytes(), None)
                })
                .unwrap(),
            5..8 => keys.on_key("k", |key| key.clear_overrides()).unwrap(),
            8 if may_scale => drop(keys.on_key("k", |key| {
                key.adapt(
                    Report::Load {
                        basis_points: rng.u64(..9000),
                    },
                    length,
                )
            })),
            9 if may_scale => {
                keys.scale = Some(RuleScale {
                    percent: rng.u64(1..100),
                    span: Span::starting(keys.now(), length),
                })
            }
            10..13 if may_charge => drop(keys.act(&rules[caller].rule, Action::Charge, cost)),
            _ => {
                let summary = keys.on_key("k", |key| key.inspect()).unwrap();
                let rule_override = summary.and_then(|summary| summary.rule_override);
                let answer = keys.take(&rules[caller].rule, cost);
                let in_force = rule_override.as_ref().map_or(Some(caller), |(words, _)| {
                    rules.iter().position(|rule| rule.text.as_bytes() == words)
                });
                if answer.allowed == 0 && answer.wait_ms != Answer::NEVER {
                    let allowed_after =
                        |millis| keys.after(millis).peek(&rules[caller].rule, cost).allowed;
                    // When an override lapses, another rule takes over, for better or worse.
                    if rule_override
                        .as_ref()
                        .and_then(|(_, left)| *left)
                        .is_none_or(|left| answer.wait_ms < left.0)
                    {
                        assert_eq!(
                            [answer.wait_ms - 1, answer.wait_ms].map(allowed_after),
                            [0, 1],
                            "seed {seed}: {answer:?}"
                        );
                    }
                }
                let Some(tested) = in_force
                    .map(|index| &mut rules[index])
                    .filter(|tested| !tested.is_shadow)
                else {
                    assert_eq!(answer.allowed, u64::from(in_force.is_some()), "seed {seed}");
                    continue;
                };
                let reset_ms = Some(answer.reset_ms).filter(|_| tested.parts.len() == 1);
                if answer.allowed == 1 {
                    for part in &mut tested.parts {
                        part.admit(keys.now().ms.0 + stepped_ms, cost, reset_ms, stepped_ms > 0);
                    }
                } else if !may_scale && !may_charge && !has_queue_in_company {
                    let own = tested
                        .parts
                        .iter()
                        .map(|part| part.longest_wait_ms(cost, stepped_ms > 0));
                    assert!(
                        (1..=own.fold(longest_ban_ms, i64::max)).contains(&answer.wait_ms),
                        "seed {seed}: {answer:?} under {}",
                        tested.text
                    );
                }
            }
        }
    }
}

#[test]
fn no_rule_is_exceeded_and_every_wait_is_true_and_its_own() {
    for seed in 0..1500 {
        assert!(
            std::panic::catch_unwind(|| play(seed)).is_ok(),
            "seed {seed}"
        );
    }
}

#[test]
fn a_pace_that_changes_on_every_call_still_limits_and_spares_the_month() {
    for algorithm in ["fixed", "sliding"] {
        let (mut keys, monthly) = (Keyspace::default(), rule("fixed 1000 1mo align"));
        keys.take(&monthly, 100);
        let admitted = (0..500).map(|second| {
            keys.now_us += 1_000_000;
            keys.take(&rule(&format!("{algorithm} 150 {}", 43_199 - second)), 1)
                .allowed
        });
        let admitted: u64 = admitted.sum();
        assert_eq!(admitted, if algorithm == "fixed" { 50 } else { 150 });
        assert_eq!(keys.peek(&monthly, 0).remaining, 900 - admitted);
    }
}

#[test]
fn a_key_is_plain_again_once_the_old_books_have_closed() {
    for (old, new) in [
        ("fixed 500 1m", "fixed 500 2m"),
        ("fixed 500 1m align", "fixed 500 90s align"),
        ("sliding 500 1m", "sliding 500 30s"),
        ("token 10 1/s", "token 10 2/s"),
        ("leaky 10 1/s", "token 10 2/s"),
    ] {
        let mut keys = Keyspace::default();
        let versions: Vec<_> = (0..300)
            .map(|second| {
                keys.now_us += 900_000;
                assert_eq!(
                    keys.take(
                        &rule(if second < 20 || (second < 40 && second % 2 == 0) {
                            old
                        } else {
                            new
                        }),
                        1
                    )
                    .allowed,
                    1
                );
                keys.value("k")[3]
            })
            .collect();
        assert_eq!(
            [versions[19], versions[38], versions[299]],
            [1, 2, 1],
            "{old}"
        );
    }
}

#[test]
fn a_shadow_never_pushes_out_what_an_enforced_rule_counts() {
    let mut keys = Keyspace::default();
    let enforced = [1, 2, 3, 4, 5, 6, 7, 8].map(|minutes| rule(&format!("fixed 100 {minutes}m")));
    for rule in &enforced {
        keys.take(rule, 1);
    }
    assert_eq!(keys.take(&rule("fixed 1 1d shadow"), 1).allowed, 1);
    assert_eq!(
        keys.on_key("k", |key| key.inspect())
            .unwrap()
            .unwrap()
            .books
            .len(),
        8
    );
    assert_eq!(enforced.map(|rule| keys.peek(&rule, 0).remaining), [92; 8]);
}

#[test]
fn a_bucket_drains_exactly_through_two_scales_and_their_lapses() {
    let (mut keys, rule) = (Keyspace::default(), rule("token 1000 7/s ban 1h"));
    keys.take(&rule, 1000);
    keys.on_key("k", |key| {
        key.adapt(Report::Load { basis_points: 5000 }, Millis(10_000))
    })
    .unwrap();
    keys.scale = Some(RuleScale {
        percent: 10,
        span: Span::starting(keys.now(), Millis(4000)),
    });
    keys.act(&rule, Action::Charge, 1);
    // 4 s at a twentieth and 6 s at half drain 22.4. The other 978.6 take 139.8 s.
    assert_eq!(keys.peek(&rule, 0).reset_ms, 149_800);
    assert_eq!(keys.after(20_000).peek(&rule, 0).remaining, 91);
}

#[test]
fn a_slowed_bucket_bans_nobody_who_keeps_to_the_rule() {
    for text in [
        "token 1 10/s ban 1h",
        "leaky 1 10/s ban 1h",
        "token 1 10/s warmup 1m ban 1h",
    ] {
        let (mut keys, rule) = (Keyspace::default(), rule(text));
        keys.on_key("k", |key| {
            key.adapt(Report::Load { basis_points: 9500 }, Millis(3050))
        })
        .unwrap();
        let outcomes: Vec<_> = (0..60)
            .map(|_| {
                keys.now_us += 100_000;
                keys.try_act(("k", &rule, 1), Action::Take).unwrap().outcome
            })
            .collect();
        assert!(
            outcomes.iter().any(|outcome| outcome.denied)
                && !outcomes.iter().any(|outcome| outcome.started_ban),
            "{text}"
        );
        keys.now_us += 1_000_000;
        assert_eq!(
            [
                keys.take(&rule, 1).allowed,
                keys.take(&rule, 1).wait_ms as u64
            ],
            [1, 3_600_000],
            "{text}"
        );
    }
}
