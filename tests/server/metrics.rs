//! `INFO rl` and `RL.TOP`.

use harness::{Client, Server};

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
    let login = "allowed=1,denied=2,shadow_denied=0,bans=1,errors=1";
    assert_eq!(line(&mut client, "rule_login"), login);
    assert_eq!(line(&mut client, "algorithm_sliding"), login);
    assert_eq!(
        line(&mut client, "rule_trial"),
        "allowed=2,denied=0,shadow_denied=1,bans=0,errors=0"
    );
    assert_eq!(
        line(&mut client, "algorithm_fixed"),
        "allowed=1,denied=0,shadow_denied=0,bans=0,errors=1"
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
    client.expect("CONFIG SET rl.rules 'a:b,c#%é = fixed 1 1'", "OK");
    client.expect("RL.TAKE k a:b,c#%é", "1 ...");
    assert!(line(&mut client, "rule_a%3Ab%2Cc%23%25%C3%A9").starts_with("allowed=1,"));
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
fn top_keeps_fixed_memory_under_long_keys() {
    let server = Server::start();
    let mut client = server.client();
    client.expect("CONFIG SET slowlog-log-slower-than -1", "OK");
    let mut used_after = |keys: std::ops::Range<u32>| {
        for key in keys {
            server.client().expect(
                &format!("RL.FIXED {}{key} 0 1", "k".repeat(20_000)),
                "0 ...",
            );
        }
        client.info::<i64>("memory", "used_memory")
    };
    let (before, after) = (used_after(0..10), used_after(10..500));
    assert!(after - before < 200_000, "{} bytes more", after - before);
    client.expect("RL.TOP 1", &format!("{}... 1", "k".repeat(256)));
}
