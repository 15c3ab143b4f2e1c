//! A running clock that steps. `tests/scripts/clock.txt` has the exact replies on a stopped one.

use harness::{Clock, Setup};

use crate::traffic::EACH_ALGORITHM;

const HOUR_MS: i64 = 3_600_000;

#[test]
fn a_step_back_gives_no_quota_and_locks_nobody_out() {
    let clock = Clock::running();
    let server = Setup::with_module().clock(&clock).start();
    let mut client = server.client();
    for rule in EACH_ALGORITHM {
        client.expect(&format!("RL.TAKE '{rule}' '{rule}' 3"), "1 3 0 ...");
        client.expect(
            &format!("RL.CHARGE 'banned {rule}' '{rule}' 3"),
            "1 3 0 ...",
        );
        client.expect(
            &format!("RL.TAKE 'banned {rule}' '{rule} ban 1m'"),
            "0 3 0 ...",
        );
        client.expect(
            &format!("RL.OVERRIDE 'blocked {rule}' 'fixed 0 1' FOR 1m"),
            "OK",
        );
    }
    let keys = || {
        EACH_ALGORITHM.into_iter().flat_map(|rule| {
            ["", "banned ", "blocked "].map(|kind| (format!("{kind}{rule}"), rule))
        })
    };

    clock.step(-HOUR_MS);
    for (key, rule) in keys() {
        let reply = client.integers(&format!("RL.TAKE '{key}' '{rule}' 3"));
        assert!(
            reply[0] == 0 && (1..=60_000).contains(&reply[3]),
            "{key}: {reply:?}"
        );
        assert!(
            client.integers(&format!("PTTL '{key}'"))[0] <= 61_000,
            "{key}"
        );
    }
    clock.step(60_001);
    for (key, rule) in keys() {
        client.expect(&format!("RL.TAKE '{key}' '{rule}' 3"), "1 3 0 ...");
    }

    // A step forward is time passing: the limit comes back, and no more than the limit.
    clock.step(24 * HOUR_MS);
    for (key, rule) in keys() {
        client.expect(&format!("RL.TAKEUPTO '{key}' '{rule}' 100"), "3 3 0 ...");
    }
}
