//! `RL.SCAN`.

use std::collections::BTreeSet;

use harness::{Client, Clock, Server, Setup, command, eventually};

/// Follows the cursor to its end.
pub fn scan(client: &mut Client, options: &str) -> BTreeSet<String> {
    let (mut cursor, mut found) = (0, BTreeSet::new());
    loop {
        let page = command(&format!("RL.SCAN {cursor} {options}"));
        let (next, keys): (u64, Vec<String>) = page.query(&mut client.0).unwrap();
        found.extend(keys);
        if next == 0 {
            return found;
        }
        cursor = next;
    }
}

/// Makes the limiters `user:1` to `user:<count>`, and bans each thousandth. Returns the banned.
pub fn fill(client: &mut Client, count: u32) -> BTreeSet<String> {
    let script = "for n = ARGV[1], ARGV[1] + 9999 do for _ = 1, n % 1000 == 0 and 2 or 1 do \
                  redis.call('RL.FIXED', 'user:' .. n, 1, '1d', 'BAN', '1d') end end";
    for first in (1..=count).step_by(10_000) {
        client.expect(&format!("EVAL \"{script}\" 0 {first}"), "(nil)");
    }
    (1..=count / 1000).map(|n| format!("user:{n}000")).collect()
}

fn names(client: &mut Client, options: &str) -> String {
    Vec::from_iter(scan(client, options)).join(" ")
}

#[test]
fn every_banned_key_is_found_before_and_after_a_reload() {
    let server = Server::start();
    let mut client = server.client();
    let banned = fill(&mut client, 20_000);
    assert_eq!(scan(&mut client, "BANNED"), banned);
    client.expect("DEBUG RELOAD", "OK");
    assert_eq!(scan(&mut client, "banned count 777"), banned);
    assert_eq!(scan(&mut client, "").len(), 20_000);
}

#[test]
fn options_and_acls_narrow_the_keys() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    for line in [
        "RL.RULE SET api 'fixed 1 1d ban 1m'",
        "RL.TAKE a:plain api",
        "RL.TAKE a:banned api",
        "RL.TAKE a:banned api",
        "RL.OVERRIDE b:vip unlimited",
        "SET a:text 'not a limiter, though long enough'",
        "HSET a:hash field value",
    ] {
        client.run(line);
    }
    for _ in 0..200 {
        clock.step(1);
        client.expect("RL.SLIDING b:log 900 1d", "1 ...");
    }
    assert!(client.integers("STRLEN b:log")[0] > 256);
    assert_eq!(names(&mut client, ""), "a:banned a:plain b:log b:vip");
    assert_eq!(names(&mut client, "MATCH b:* COUNT 1"), "b:log b:vip");
    assert_eq!(names(&mut client, "BANNED"), "a:banned");
    assert_eq!(names(&mut client, "OVERRIDDEN"), "b:vip");
    clock.step(60_000);
    assert_eq!(names(&mut client, "BANNED"), "");
    for bad in [
        "x",
        "0 COUNT 0",
        "0 MATCH",
        "0 BANNED OVERRIDDEN",
        "0 TYPE string",
    ] {
        client.expect(&format!("RL.SCAN {bad}"), "ERR invalid ...");
    }

    client.expect(
        "ACL SETUSER ops on nopass +rl.scan +select %R~a:* %W~b:*",
        "OK",
    );
    client.expect("AUTH ops any", "OK");
    assert_eq!(names(&mut client, ""), "a:banned a:plain");
    client.expect("SELECT 1", "OK");
    assert_eq!(names(&mut client, ""), "");
}

#[test]
fn other_keys_keep_their_encoding_size_and_recency() {
    for (policy, recency) in [("allkeys-lru", "IDLETIME"), ("allkeys-lfu", "FREQ")] {
        let clock = Clock::stopped();
        let setup = Setup::with_module().clock(&clock);
        let server = setup
            .config(&format!(
                "maxmemory-policy {policy}\nlfu-log-factor 0\nlfu-decay-time 0"
            ))
            .start();
        let mut client = server.client();
        let values = [18, 40, 100, 1000].map(|len| "7".repeat(len));
        for (key, value) in values.iter().enumerate() {
            client.expect(&format!("SET {key} {value}"), "OK");
        }
        client.expect("RL.FIXED 4 5 1d", "1 ...");
        // On Valkey 9.1, only a multiple of 8 seconds can be restored exactly.
        clock.step(104_000);
        eventually("the server has seen the time pass", || {
            recency == "FREQ" || client.run("OBJECT IDLETIME 0") == "104"
        });
        let states = |client: &mut Client| {
            let asks = [
                "OBJECT ENCODING".into(),
                "MEMORY USAGE".into(),
                format!("OBJECT {recency}"),
            ];
            [0, 1, 2, 3, 4].map(|key| {
                asks.each_ref()
                    .map(|ask: &String| client.run(&format!("{ask} {key}")))
            })
        };
        let before = states(&mut client);
        assert_eq!(names(&mut client, ""), "4");
        assert_eq!(states(&mut client), before);
    }
}
