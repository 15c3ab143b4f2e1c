//! A key lives as long as its state, and at most a second longer.

use harness::Server;

#[test]
fn the_ttl_follows_reset_ms() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    let mut rng = fastrand::Rng::with_seed(3);
    let families = [
        ["fixed 9 5s", "fixed 5 2s ban 3s", "fixed 20 10s align"],
        [
            "sliding 90 5s",
            "sliding 5 2s ban 3s",
            "sliding 50 10s buckets 4",
        ],
        [
            "token 9 2",
            "token 5 7/3s ban 3s",
            "token 20 0.5 maxwait 2s",
        ],
        [
            "leaky 9 2",
            "leaky 5 7/3s ban 3s",
            "leaky 20 0.5 maxwait 9s",
        ],
    ];
    for (key, rule) in families.as_flattened().iter().enumerate() {
        for _ in 0..500 {
            clock.step(rng.i64(0..400));
            let line = format!("RL.TAKE {key} '{rule}' {}", rng.u32(1..4));
            let reset_ms = client.integers(&line)[4];
            let ttl_ms = client.integers(&format!("PTTL {key}"))[0];
            assert!(
                (reset_ms..=reset_ms + 1000).contains(&ttl_ms),
                "{line}: {reset_ms} and {ttl_ms}"
            );
        }
    }
}

#[test]
fn a_write_repairs_a_ttl_that_a_client_changed() {
    let (_server, mut client, _clock) = Server::on_stopped_clock();
    for meddling in ["PERSIST k", "EXPIRE k 1", "EXPIRE k 9999"] {
        client.expect("RL.FIXED k 9 1m", "1 ...");
        client.expect(meddling, "1");
        client.expect("RL.FIXED k 9 1m", "1 ...");
        client.expect("PTTL k", "60900");
    }
}

#[test]
fn the_ttl_covers_all_books_strikes_and_leases() {
    let (_server, mut client, _clock) = Server::on_stopped_clock();
    for (long, short, ttl_ms) in [
        ("RL.FIXED k 9 1h", "fixed 9 1s", 3_600_900),
        ("RL.SLIDING k 9 1h", "sliding 9 1s", 3_600_900),
        ("RL.TOKEN k 1 1/h", "token 9 1", 3_600_900),
        ("RL.LEAKY k 1 1/h", "leaky 9 1", 3_600_900),
        (
            "RL.TAKE k 'token 9 1 and fixed 9 1h'",
            "token 9 1",
            3_600_900,
        ),
        (
            "RL.BEGIN t FOR 1h k 'token 9 1 and concurrent 9' 1",
            "token 9 1",
            3_600_900,
        ),
    ] {
        client.expect("FLUSHALL", "OK");
        client.expect(long, "1 ...");
        assert!(client.integers(&format!("RL.TAKE k '{short}'"))[4] <= 2000);
        assert_eq!(client.integers("PTTL k"), [ttl_ms], "{long}");
    }
    client.expect("PTTL t", "3600000");
    client.expect("RL.FIXED struck 1 1s", "1 ...");
    client.expect("RL.FIXED struck 1 1s BAN 1m,1h FORGIVE 1h", "0 ...");
    client.expect("PTTL struck", "3660900");
}
