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
