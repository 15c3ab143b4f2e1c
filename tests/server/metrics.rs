//! `INFO rl` and `RL.TOP`.

use harness::{Client, Server, Setup};

fn line(client: &mut Client, name: &str) -> String {
    client.info("rl", &format!("rl_{name}"))
}

#[test]
fn calls_are_counted_in_total_by_algorithm_and_by_rule() {
    let (_server, mut client, _clock) = Server::on_stopped_clock();
    client.expect(
        "CONFIG SET rl.rules 'login = sliding 1 1m ban 1h; trial = token 1 1/h shadow'",
        "OK",
    );
    for (call, reply) in [
        ("RL.TAKE a login 1 b trial 1", "1 ..."),
        ("RL.TAKE b trial", "1 ..."),
        ("RL.TAKE a login 1 c 'fixed 5 1m' 1", "0 ..."),
        ("RL.TAKE a login", "0 ..."),
        ("RL.FIXED c 5 1m", "1 ..."),
        ("RL.PEEK a login", "0 ..."),
        ("RL.CHARGE a login 1", "1 ..."),
        ("RL.TAKE a login many", "ERR ..."),
        ("RL.FIXED a 5 1m", "WRONGTYPE ..."),
        ("RL.TAKE a typo", "ERR ..."),
    ] {
        client.expect(call, reply);
    }
    let totals = ["allowed", "denied", "shadow_denied", "bans", "errors"]
        .map(|name| line(&mut client, name));
    assert_eq!(totals, ["3", "2", "1", "1", "3"]);
    let login = "allowed=1,denied=2,shadow_denied=0,bans=1,errors=1,units=1";
    assert_eq!(line(&mut client, "rule_login"), login);
    assert_eq!(line(&mut client, "algorithm_sliding"), login);
    assert_eq!(
        line(&mut client, "rule_trial"),
        "allowed=2,denied=0,shadow_denied=1,bans=0,errors=0,units=2"
    );
    assert_eq!(
        line(&mut client, "algorithm_fixed"),
        "allowed=1,denied=0,shadow_denied=0,bans=0,errors=1,units=1"
    );

    client.expect(
        "CONFIG SET rl.rules 'other = fixed 1 1' maxmemory-policy nonsense",
        "ERR ...",
    );
    assert_eq!(line(&mut client, "rule_login"), login);
    client.expect(
        "CONFIG SET rl.rules 'new = fixed 1 1; login = fixed 9 1m'",
        "OK",
    );
    assert_eq!(line(&mut client, "rule_login"), login);
    assert!(!client.run("INFO rl").contains("trial"));
}

#[test]
fn names_cannot_break_the_info_format() {
    let server = Server::start();
    let mut client = server.client();
    client.expect("CONFIG SET rl.rules 'a:b,c%é = fixed 1 1'", "OK");
    client.expect("RL.TAKE k a:b,c%é", "1 ...");
    assert!(line(&mut client, "rule_a%3Ab%2Cc%25%C3%A9").starts_with("allowed=1,"));
}

#[test]
fn ten_thousand_rules_load_and_one_more_is_refused() {
    let server = Server::start();
    let mut client = server.client();
    let rules = |count: u32| {
        (1..=count)
            .map(|n| format!("r{n} = fixed {n} 1m;"))
            .collect::<String>()
    };
    client.expect(&format!("CONFIG SET rl.rules '{}'", rules(10_000)), "OK");
    let refusal = client.run(&format!("CONFIG SET rl.rules '{}'", rules(10_001)));
    assert!(
        refusal.ends_with("rule 'r10001': there can be at most 10000 rules"),
        "{refusal}"
    );
    client.expect("RL.TAKE k R9999", "1 9999 9998 0 60000 0");
    assert_eq!(line(&mut client, "rules"), "10000");
}

#[test]
fn top_cuts_long_keys_and_keeps_bounded_memory() {
    let (_server, mut client, _clock) = Server::on_stopped_clock();
    client.expect("CONFIG SET slowlog-log-slower-than -1", "OK");
    let deny = "for n = ARGV[1], ARGV[2] do redis.call('RL.FIXED', ('k'):rep(2000) .. n, 0, 1) end";
    let mut used_after = |first: u32, last: u32| {
        client.expect(&format!("EVAL \"{deny}\" 0 {first} {last}"), "(nil)");
        client.info::<i64>("memory", "used_memory")
    };
    let (before, after) = (used_after(1, 6000), used_after(6001, 31_000));
    assert!(after - before < 1_000_000, "{} bytes more", after - before);
    client.expect("RL.TOP 1", &format!("{}... 1", "k".repeat(256)));
}

#[test]
fn top_shows_only_keys_that_the_caller_may_read() {
    let server = Server::start();
    let mut client = server.client();
    for (key, denials) in [("theirs", 9), ("written", 8), ("mine:a", 2), ("mine:b", 1)] {
        client.expect(&format!("RL.TALLY {key} 'fixed 1 1' {denials}"), "OK");
    }
    client.expect("ACL SETUSER ops on nopass +@all %R~mine:* %W~written", "OK");
    client.expect("RL.TOP 1", "theirs 9");
    client.expect("AUTH ops any", "OK");
    client.expect("RL.TOP", "mine:a 2 mine:b 1");
    client.expect("RL.TOP 1", "mine:a 2");
    client.expect(
        "EVAL \"return redis.call('RL.TOP')\" 0",
        "mine:a 2 mine:b 1",
    );
    client.expect("RL.TALLY mine:a 'fixed 1 1' 1", "NOPERM ...");
}

#[test]
fn a_tally_counts_as_denials_and_changes_no_key() {
    let server = Server::start();
    let mut client = server.client();
    client.expect("CONFIG SET rl.rules 'api = token 5 1/d' maxmemory 1", "OK");
    client.expect("RL.TALLY k api 40", "OK");
    client.expect("RL.TALLY k 'fixed 1 1m' 2", "OK");
    client.expect("RL.TALLY other api 0", "OK");
    client.expect("RL.TALLY k typo 1", "ERR unknown rule...");
    client.expect("RL.TALLY k api -1", "ERR invalid denials...");
    assert_eq!(line(&mut client, "denied"), "42");
    assert!(line(&mut client, "rule_api").contains(",denied=40,"));
    assert!(line(&mut client, "algorithm_fixed").contains(",denied=2,"));
    client.expect("RL.TOP", "k 42");
    client.expect("DBSIZE", "0");

    client.expect("CONFIG SET maxmemory 0", "OK");
    let flood = "for _ = 1, 20000 do redis.call('RL.TALLY', 'k', 'api', '1e15') end";
    client.expect(&format!("EVAL \"{flood}\" 0"), "(nil)");
    client.expect("RL.TAKE k api 6", "0 ...");
}

#[test]
fn an_evicting_policy_is_logged_once_for_each_change_and_shown() {
    let server = Setup::with_module()
        .config("maxmemory 1gb\nmaxmemory-policy volatile-lru")
        .start();
    let mut client = server.client();
    for (setting, warnings, evictable) in [
        ("timeout 500", 1, "1"),
        ("maxmemory-policy volatile-lru", 1, "1"),
        ("maxmemory-policy allkeys-lfu", 2, "1"),
        ("maxmemory 0", 2, "0"),
        ("maxmemory 2gb", 3, "1"),
        ("maxmemory-policy noeviction", 3, "0"),
    ] {
        client.expect(&format!("CONFIG SET {setting}"), "OK");
        let logged = server.log().matches("limits can be evicted").count();
        assert_eq!(logged, warnings, "{setting}");
        assert_eq!(line(&mut client, "evictable"), evictable, "{setting}");
    }
}
