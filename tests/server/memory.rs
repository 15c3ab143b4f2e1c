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

#[test]
fn an_evicting_server_invents_no_oom_inside_a_transaction_or_script() {
    let server = Setup::with_module()
        .config("maxmemory 8mb\nmaxmemory-policy allkeys-lru")
        .start();
    let mut client = server.client();
    // Nothing is evicted before the transaction or script ends, so the rest runs above maxmemory.
    let lines = [
        "SETRANGE filler 16000000 x",
        "RL.SLIDING a 5 1m",
        "RL.EACH b unlimited 1 c api 1",
        "RL.BEGIN t FOR 1m d api 1",
        "RL.BAN e 1m",
        "RL.OVERRIDE f api",
    ];
    client.expect("CONFIG SET rl.rules 'api = token 5 1'", "OK");
    client.expect("MULTI", "OK");
    lines.iter().for_each(|line| client.expect(line, "QUEUED"));
    client.expect("EXISTS a c t d e f", "QUEUED");
    let replies = client.run("EXEC");
    assert!(replies.ends_with(" OK OK 6"), "{replies}");

    let calls = lines.map(|line| format!("redis.call('{}')", line.replace(' ', "','")));
    let script = calls.join(" ") + " return redis.call('DBSIZE')";
    for first_line in ["", "#!lua\n"] {
        client.expect("FLUSHALL SYNC", "OK");
        client.expect(&format!("EVAL \"{first_line}{script}\" 0"), "7");
    }
}

#[test]
fn long_logs_on_one_key_stay_within_256_kib_and_admit_no_more() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    let rule = ["1h", "2h", "3h", "4h"].map(|window| format!("sliding 10000 {window}"));
    let take = format!("RL.TAKE k '{}'", rule.join(" and "));
    let mut longest = 0;
    for call in 0..10_100 {
        clock.step(300);
        assert_eq!(client.integers(&take)[0], i64::from(call < 10_000));
        if call % 50 == 0 {
            longest = longest.max(client.integers("STRLEN k")[0]);
        }
    }
    assert!((200_000..=256 * 1024).contains(&longest), "{longest}");
}
