//! `RL.RULE` on one server: who may edit, what is recorded, and the limits.

use harness::{Client, Clock, Server, Setup, command, eventually, text};
use redis::Value;

pub const KEY: &str = "__rl:rules__";

/// A text of `count` rules, which all differ from those of another `round`.
pub fn many_rules(count: u32, round: u32) -> String {
    let rule = |n| format!("tenant-{n:05} = sliding {} 1m ban 15m\n", n + round);
    (1..=count).map(rule).collect()
}

pub fn load(client: &mut Client, rules: &str) -> String {
    text(&client.send(redis::cmd("RL.RULE").arg("LOAD").arg(rules)))
}

#[test]
fn an_edit_is_in_the_history_and_the_log_with_its_user() {
    let (server, mut client, _clock) = Server::on_stopped_clock();
    client.expect("ACL SETUSER ada on nopass +rl.rule", "OK");
    client.expect("AUTH ada any", "OK");
    let mut edit = command("RL.RULE SET api 'fixed 5 1m' NOTE");
    assert_eq!(client.send(edit.arg("why\n%s")), Value::Int(1));
    let time = Clock::START_MS;
    client.expect(
        "RL.RULE HISTORY",
        &format!(
            "version 1 time {time} user ada note why\n%s changes api (nil) fixed 5 1m action set"
        ),
    );
    client.expect("RL.RULE SCALE api 50 FOR 1m", "OK");
    for line in [
        r"rules version 1: set by user 'ada', note 'why\n%s'; 'api' from none to 'fixed 5 1m'",
        "rule 'api' is scaled to 50% for 60000 ms",
        "scale was set by user 'ada'",
    ] {
        assert!(server.log().contains(line), "{line}");
    }
    assert_eq!(server.client().info::<u64>("rl", "rl_rules_version"), 1);
}

#[test]
fn a_user_who_may_only_take_cannot_edit() {
    let server = Server::start();
    let mut admin = server.client();
    admin.expect("RL.RULE SET api 'fixed 5 1m'", "1");
    for rights in [
        "+rl.take",
        "+rl.take +@write +@read",
        "+@all -@dangerous",
        "+@all -@admin",
    ] {
        admin.expect(
            &format!("ACL SETUSER app reset on nopass ~* {rights}"),
            "OK",
        );
        let mut app = server.client();
        app.expect("AUTH app any", "OK");
        app.expect("RL.TAKE k api", "1 5 ...");
        for edit in [
            "SET api unlimited",
            "DEL api",
            "LOAD 'api = unlimited'",
            "ROLLBACK 0",
            "SCALE api 1 FOR 1h",
        ] {
            app.expect(&format!("RL.RULE {edit}"), "NOPERM ...");
        }
    }
    admin.expect("RL.RULE VERSION", "1");
}

#[test]
fn the_documented_operator_runs_an_incident() {
    let page = std::fs::read_to_string(harness::root().join("docs/operations.md")).unwrap();
    let acl = page
        .lines()
        .find(|line| line.starts_with("ACL SETUSER oncall "));
    let server = Server::start();
    let mut client = server.client();
    client.expect(acl.unwrap(), "OK");
    client.expect("ACL SETUSER viewer on nopass +rl.rule|version", "OK");
    client.expect("AUTH oncall change-me", "OK");
    client.expect("RL.RULE SET api unlimited", "1");
    client.expect("RL.BAN rl:eve 1h", "OK");
    client.expect("RL.SCAN 0 BANNED", "0 rl:eve");
    client.expect("RL.UNBAN rl:eve", "1");
    client.expect(&format!("DEL {KEY}"), "NOPERM ...");
    client.expect("AUTH viewer any", "OK");
    client.expect("RL.RULE VERSION", "1");
    client.expect("RL.RULE DEL api", "NOPERM ...");
}

#[test]
fn no_limiter_command_can_harm_the_reserved_key() {
    let server = Server::start();
    let mut client = server.client();
    client.expect(&format!("RL.FIXED {KEY} 5 1d"), "1 ...");
    client.expect("RL.RULE SET api 'fixed 5 1m'", "1");
    client.expect(&format!("PTTL {KEY}"), "-1");
    let before = client.snapshot();
    for line in [
        "RL.FIXED k 5 1m",
        "RL.TAKE k api",
        "RL.CHARGE k api 1",
        "RL.RESET k",
        "RL.BAN k 1h",
        "RL.UNBAN k",
        "RL.BEGIN k FOR 1m j api 1",
        "RL.END k AS OK j api 1",
        "RL.OVERRIDE k CLEAR",
        "RL.ADAPT k LOAD 1",
        "CL.THROTTLE k 1 1 1",
    ] {
        client.expect(&line.replace(" k", &format!(" {KEY}")), "WRONGTYPE ...");
    }
    assert_eq!(client.snapshot(), before);
}

#[test]
fn the_rules_are_the_same_in_every_database_and_in_a_transaction() {
    let server = Server::start();
    let mut client = server.client();
    client.expect("SELECT 3", "OK");
    client.expect("MULTI", "OK");
    for line in ["RL.RULE SET api 'fixed 5 1m'", "RL.TAKE k api", "KEYS *"] {
        client.expect(line, "QUEUED");
    }
    client.expect("EXEC", "1 1 5 4 0 60000 0 k");
    server.client().expect("KEYS *", KEY);
    let script = client.run("EVAL \"return redis.call('RL.RULE', 'DEL', 'api')\" 0");
    assert!(script.contains("not allowed from script"), "{script}");
}

#[test]
fn a_full_server_takes_an_edit_but_one_short_of_replicas_does_not() {
    let server = Server::start();
    let mut client = server.client();
    client.expect("CONFIG SET maxmemory 1", "OK");
    client.expect("RL.RULE SET api 'fixed 5 1m'", "1");
    client.expect("CONFIG SET min-replicas-to-write 1", "OK");
    client.expect("RL.RULE SET api 'fixed 6 1m'", "NOREPLICAS ...");
    client.expect("RL.RULES", "api fixed 5 1m");
}

#[test]
fn input_past_a_limit_is_refused_with_nothing_changed() {
    let server = Server::start();
    let mut client = server.client();
    assert_eq!(load(&mut client, &many_rules(10_000, 0)), "1");
    let long_rule = |n| format!("{}{n} = fixed 1 1m\n", "n".repeat(120));
    for (rules, refusal) in [
        (many_rules(10_001, 0), "at most 10000 rules"),
        ((0..9000).map(long_rule).collect(), "at most 1 MiB"),
        (" ".repeat(17 << 20), "at most 16 MiB"),
    ] {
        let reply = load(&mut client, &rules);
        assert!(reply.contains(refusal), "{reply}");
    }
    let long = "x".repeat(20_000);
    for (line, refusal) in [
        (
            "SET more unlimited".into(),
            "ERR there can be at most 10000 rules",
        ),
        (format!("SET {long} unlimited"), "ERR invalid name ..."),
        (format!("SET a {long}"), "ERR invalid rule ..."),
        (
            format!("DEL tenant-00001 NOTE {long}"),
            "ERR a note is at most ...",
        ),
    ] {
        client.expect(&format!("RL.RULE {line}"), refusal);
    }
    client.expect("RL.RULE VERSION", "1");
}

#[test]
fn a_hundred_versions_are_kept_and_the_key_stops_growing() {
    let mut server = Server::start();
    let mut client = server.client();
    let mut length_after = |rounds: std::ops::Range<u32>| {
        for round in rounds {
            assert_eq!(
                load(&mut client, &many_rules(100, round)),
                round.to_string()
            );
        }
        client.integers(&format!("STRLEN {KEY}"))[0]
    };
    let full = length_after(1..101);
    length_after(101..301);
    eventually("old versions are gone", || {
        length_after(0..0) < full * 3 / 2
    });

    assert!(server.shut_down("SAVE"));
    server.restart(None);
    let mut client = server.client();
    assert_eq!(
        client
            .run("RL.RULE HISTORY 1000")
            .matches("action load")
            .count(),
        100
    );
    client.expect(
        "RL.RULE ROLLBACK 199",
        "ERR there is no version 199: use one from 200 to 300",
    );
    client.expect("RL.RULE ROLLBACK 200", "301");
    client.expect("RL.TAKE k tenant-00001", "1 201 ...");
}

#[test]
fn a_module_loaded_into_a_running_server_finds_the_rules() {
    let mut server = Server::start();
    server.client().expect("RL.RULE SET api 'fixed 5 1m'", "1");
    assert!(server.shut_down("SAVE"));
    server.restart(Some(Setup::without_module()));
    let mut client = server.client();
    client.expect(
        &format!(
            "MODULE LOADEX '{}' CONFIG rl.rules 'api = fixed 1 1m'",
            harness::module()
        ),
        "OK",
    );
    client.expect("RL.TAKE k api", "1 5 ...");
}

#[test]
fn resp3_gives_maps_and_an_idle_server_runs_no_commands() {
    let server = Server::start();
    let mut client = Client::connect(server.port, "?protocol=resp3").unwrap();
    client.expect("RL.RULE SET api 'fixed 5 1m'", "1");
    for line in ["RL.RULE HISTORY", "RL.RULE LIST"] {
        let reply = client.send(&command(line));
        assert!(
            matches!(reply.as_sequence(), Some([Value::Map(_)])),
            "{line}"
        );
    }
    client.expect("CONFIG RESETSTAT", "OK");
    client.expect("BLPOP none 0.3", "(nil)");
    assert_eq!(client.info::<u64>("stats", "total_commands_processed"), 2);
    assert_eq!(client.info::<u64>("stats", "keyspace_hits"), 0);
}
