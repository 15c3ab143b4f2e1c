//! A backend that loses half its capacity, behind a limit that adapts to its latency.

use crate::checks::{Keyspace, START_US, rule};
use crate::{Millis, Report};

const TARGET_MS: u64 = 100;
const OFFERED_PER_SECOND: u32 = 900;

struct Second {
    latency_ms: u64,
    admitted: u64,
    limit: u64,
}

/// The backend is one queue, served at the capacity of the moment. Every admitted call reports the
/// latency that it saw, if `adapts`.
fn simulate(adapts: bool) -> Vec<Second> {
    let (mut key, rule) = (Keyspace::default(), rule("token 40 1000/s"));
    let (mut rng, mut free_at_us) = (fastrand::Rng::with_seed(1), START_US);
    let run_second = |second: i64| {
        let service_us = if (30..120).contains(&second) {
            1666
        } else {
            833
        };
        let (mut admitted, mut waited_us, mut limit) = (0, 0, 0);
        for tick in 0..10_000 {
            let us = START_US + second * 1_000_000 + tick * 100;
            if rng.u32(..10_000) >= OFFERED_PER_SECOND {
                continue;
            }
            let answer = key.at(us).take(&rule, 1);
            limit = answer.limit;
            if answer.allowed == 0 {
                continue;
            }
            free_at_us = free_at_us.max(us) + service_us;
            let latency_us = (free_at_us - us) as u64;
            (admitted, waited_us) = (admitted + 1, waited_us + latency_us);
            if adapts {
                let report = Report::Latency {
                    over_target: latency_us > 1000 * TARGET_MS,
                };
                key.on_key("k", |key| key.adapt(report, Millis(30_000)))
                    .unwrap();
            }
        }
        Second {
            latency_ms: waited_us / admitted / 1000,
            admitted,
            limit,
        }
    };
    (0..160).map(run_second).collect()
}

#[test]
fn latency_returns_under_target_and_the_limit_recovers() {
    let mean = |seconds: &[Second], figure: fn(&Second) -> u64| {
        seconds.iter().map(figure).sum::<u64>() / seconds.len() as u64
    };
    assert!(mean(&simulate(false)[45..120], |second| second.latency_ms) > 50 * TARGET_MS);

    let seconds = simulate(true);
    let (healthy, degraded, recovered) = (&seconds[..30], &seconds[45..120], &seconds[140..]);
    assert!(mean(degraded, |second| second.latency_ms) < TARGET_MS);
    // The backend can still serve 600 a second, and is kept busy.
    assert!((450..=600).contains(&mean(degraded, |second| second.admitted)));
    assert!(
        healthy
            .iter()
            .chain(recovered)
            .all(|second| second.limit == 40 && second.latency_ms < TARGET_MS)
    );
}
