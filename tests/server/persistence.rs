//! Spent quota stays spent through a crash, and what has expired stays gone.

use harness::{Client, Clock, Setup, eventually};

use crate::tickets::{assert_still_in_flight, put_in_flight};
use crate::traffic::{RULES, Traffic};

/// `save` runs halfway through the traffic if `in_between`, and else after it.
fn survives_a_crash(config: &str, save: impl Fn(&mut Client), in_between: bool) {
    let clock = Clock::stopped();
    let with_module = Setup::with_module()
        .clock(&clock)
        .config(RULES)
        .config(config);
    let mut server = with_module.clone().start();
    let (mut client, mut traffic) = (server.client(), Traffic::new(2));

    traffic.send(&mut client, &clock, 1500);
    if in_between {
        save(&mut client);
    }
    traffic.send(&mut client, &clock, 1500);
    client.expect("RL.TOKEN drained 1e6 1 COST 1e6", "1 ...");
    client.expect("RL.SLIDING spent 1 1d", "1 ...");
    client.expect("RL.FIXED banned 1 1s", "1 ...");
    client.expect("RL.FIXED banned 1 1s BAN 1d", "0 ...");
    client.expect("RL.OVERRIDE vip unlimited", "OK");
    client.expect("RL.FIXED brief 1 1m", "1 ...");
    client.expect("RL.OVERRIDE blocked 'fixed 0 1' FOR 1m", "OK");
    put_in_flight(&mut client);
    if !in_between {
        save(&mut client);
    }
    let acknowledged = client.snapshot();

    server.restart(Some(Setup::without_module().clock(&clock).config(config)));
    assert_eq!(server.client().snapshot(), acknowledged);

    server.kill();
    clock.step(3_600_000);
    server.restart(Some(with_module));
    let mut client = server.client();
    client.expect(
        "RL.TOKEN drained 1e6 1 COST 0",
        "1 1000000 3600 0 996400000",
    );
    client.expect("RL.SLIDING spent 1 1d", "0 1 0 82800000 82800000");
    client.expect("RL.FIXED banned 1 1s", "0 1 0 82800000 82800000");
    client.expect("RL.FIXED vip 0 1", "1 1000000000000000 ...");
    client.expect("EXISTS brief blocked", "0");
    assert_still_in_flight(&mut client);
}

fn rewrite_aof(client: &mut Client) {
    client.expect(
        "BGREWRITEAOF",
        "Background append only file rewriting started",
    );
    eventually("the rewrite ends", || {
        client.info::<u32>("persistence", "aof_rewrite_in_progress") == 0
    });
    assert_eq!(
        client.info::<String>("persistence", "aof_last_bgrewrite_status"),
        "ok"
    );
}

#[test]
fn aof_never_rewritten() {
    survives_a_crash("appendonly yes", |_| {}, true);
}

#[test]
fn aof_rewritten_with_the_rdb_preamble() {
    survives_a_crash(
        "appendonly yes\naof-use-rdb-preamble yes",
        rewrite_aof,
        true,
    );
}

#[test]
fn aof_rewritten_without_the_rdb_preamble() {
    survives_a_crash("appendonly yes\naof-use-rdb-preamble no", rewrite_aof, true);
}

#[test]
fn rdb() {
    survives_a_crash("", |client| client.expect("SAVE", "OK"), false);
}

#[test]
fn writes_count_towards_save_points_and_denials_do_not() {
    let server = Setup::with_module().start();
    let mut client = server.client();
    client.expect("RL.FIXED k 1 1h", "1 ...");
    client.expect("RL.FIXED k 1 1h", "0 ...");
    assert_eq!(
        client.info::<u32>("persistence", "rdb_changes_since_last_save"),
        1
    );
}

#[test]
fn named_rules_survive_config_rewrite() {
    let mut server = Setup::with_module().start();
    let mut client = server.client();
    client.expect(
        "CONFIG SET rl.rules 'Login = sliding 5 1m # \"why\"\n ab = token 200 100/s;'",
        "OK",
    );
    client.expect("CONFIG REWRITE", "OK");
    server.restart(None);
    server
        .client()
        .expect("RL.RULES", "login sliding 5 1m ab token 200 100/s");
}
