//! What keys cost, and that it all comes back.

use harness::{Client, Server, Setup, eventually};

fn bytes(client: &mut Client, key: &str) -> i64 {
    client.integers(&format!("MEMORY USAGE {key} SAMPLES 0"))[0]
}

#[test]
fn a_window_or_bucket_is_no_larger_than_a_lua_bucket() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    client.expect("HSET h tokens 99 ts 1894017600000000", "2");
    client.expect("EXPIRE h 60", "1");
    for line in [
        "RL.FIXED k 100000 1d",
        "RL.TOKEN k 100000 1000/h",
        "RL.LEAKY k 100 10",
    ] {
        client.run("DEL k");
        for _ in 0..5 {
            client.expect(line, "1 ...");
            clock.step(7);
        }
        assert!(bytes(&mut client, "k") <= bytes(&mut client, "h"), "{line}");
    }
    // Nothing stays behind from an override or a scale.
    let plain = bytes(&mut client, "k");
    client.expect("RL.OVERRIDE k 'leaky 200 10'", "OK");
    client.expect("RL.ADAPT k LOAD 0 FOR 1ms", "100");
    clock.step(1);
    client.expect("RL.OVERRIDE k CLEAR", "OK");
    assert_eq!(bytes(&mut client, "k"), plain);
}

#[test]
fn a_log_of_a_thousand_entries_takes_at_most_16_kb() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    for (rule, cost, step_ms) in [
        ("sliding 1000 1m", 1, 60),
        ("sliding 1e8 30d", 90_000, 2_592_000),
    ] {
        client.run("DEL k");
        for _ in 0..3000 {
            clock.step(step_ms);
            client.expect(&format!("RL.TAKE k '{rule}' {cost}"), "1 ...");
            assert!(bytes(&mut client, "k") <= 16_000, "{rule}");
        }
    }
}

#[test]
fn memory_returns_after_ten_million_calls() {
    let config = "hz 100\nlatency-tracking no\nslowlog-log-slower-than -1";
    let server = Setup::with_module().config(config).start();
    let mut client = server.client();
    let mut settle = |calls_each: &str| {
        for call in [
            &["RL.FIXED", "f:__rand_int__", "2", "50ms", "BAN", "10ms"][..],
            &["RL.SLIDING", "s:__rand_int__", "20", "200ms"],
            &["RL.TOKEN", "t:__rand_int__", "1", "20"],
            &["RL.TAKE", "l:__rand_int__", "leaky 2 50"],
        ] {
            let mut load = server.tool("redis-benchmark");
            load.args([
                "-q", "-c", "4", "-P", "500", "-r", "50000", "-n", calls_each,
            ])
            .args(call);
            assert!(load.output().unwrap().status.success());
        }
        eventually("every key has expired", || client.run("DBSIZE") == "0");
        client.expect("RL.TOP 0", "");
        // The server shrinks its tables in the background; this does it now.
        client.expect("FLUSHALL SYNC", "OK");
        client.info::<i64>("memory", "used_memory")
    };
    let (before, after) = (settle("2000"), settle("2500000"));
    assert!(after - before < 100_000, "{} bytes more", after - before);
    let decided = client.info::<u64>("rl", "rl_allowed") + client.info::<u64>("rl", "rl_denied");
    assert!(decided >= 10_000_000);
}
