//! Stored rules through restarts, failovers, flushes and damage, outside a cluster.

use harness::{Client, Server, Setup, command, eventually};
use redis::Value;

use crate::replication::{caught_up, replica_of};
use crate::stored_rules::{KEY, load, many_rules};

/// A node that missed the stored rule would answer with this one.
fn with_older_rule() -> Setup {
    Setup::with_module().config("rl.rules \"api = fixed 1 1d\"")
}

/// The book is long enough that the last two changes are appended to it.
fn store(client: &mut Client) {
    assert_eq!(load(client, &many_rules(2000, 0)), "1");
    client.expect("RL.RULE SET api 'fixed 7 1d'", "2");
    client.expect("RL.RULE SCALE tenant-00009 50 FOR 1h", "OK");
}

#[track_caller]
fn expect_stored(server: &Server) {
    let mut client = server.client();
    client.expect("RL.PEEK k api", "1 7 ...");
    client.expect("RL.RULE HISTORY 1", "version 2 ...");
    assert!(
        client
            .run("RL.RULE LIST")
            .contains("9 1m ban 15m source stored scale 50 ")
    );
}

/// Sentinel closes the connections of the replica that it promotes.
fn wait_for_promotion(server: &Server) {
    eventually("the replica is promoted", || {
        let role = server.client().try_send(&command("ROLE"));
        role.is_ok_and(|role| harness::text(&role).starts_with("master"))
    });
}

fn stored_value(client: &mut Client) -> Value {
    client.send(&command(&format!("GET {KEY}")))
}

#[test]
fn a_dump_and_an_aof_carry_the_rules_and_open_without_the_module() {
    for (setting, save) in [("", "SAVE"), ("appendonly yes\nappendfsync always", "PING")] {
        let mut server = with_older_rule().config(setting).start();
        store(&mut server.client());
        server.client().run(save);
        server.restart(Some(Setup::without_module().config(setting)));
        server.client().expect("KEYS *", KEY);
        server.restart(Some(with_older_rule().config(setting)));
        expect_stored(&server);
    }
}

#[test]
fn the_rules_are_back_on_disk_before_a_flush_or_swap_is_answered() {
    let mut server = with_older_rule()
        .config("appendonly yes\nappendfsync always\nhz 1")
        .start();
    store(&mut server.client());
    for line in ["FLUSHALL", "FLUSHDB ASYNC", "SWAPDB 0 1"] {
        server.client().expect(line, "OK");
        expect_stored(&server);
        server.restart(None);
        expect_stored(&server);
    }
    let mut client = server.client();
    client.expect("RL.RULE DEL api", "3");
    client.expect("SWAPDB 0 1", "OK");
    server.restart(None);
    server.client().expect("RL.RULE VERSION", "3");
}

#[test]
fn the_rules_outlive_eviction_and_expiry() {
    let mut server = with_older_rule()
        .config("maxmemory-policy allkeys-random")
        .start();
    let mut client = server.client();
    store(&mut client);
    client.expect("CONFIG SET maxmemory 1", "OK");
    eventually("the key is evicted", || {
        client.info::<u64>("stats", "evicted_keys") > 0
    });
    expect_stored(&server);
    client.expect("CONFIG SET maxmemory 0", "OK");
    eventually("the key is back", || {
        client.run(&format!("EXPIRE {KEY} 1000")) == "1"
    });
    eventually("its deadline is gone", || {
        client.run(&format!("TTL {KEY}")) == "-1"
    });
    assert!(server.shut_down("SAVE"));
    server.restart(None);
    expect_stored(&server);
}

#[test]
fn a_promoted_replica_has_the_rules_from_its_first_call() {
    let primary = with_older_rule().start();
    let replica = replica_of(&primary, with_older_rule().config("hz 1"));
    store(&mut primary.client());
    replica.client().expect("RL.RULE DEL api", "READONLY ...");
    primary.client().expect("FAILOVER", "OK");
    wait_for_promotion(&replica);
    expect_stored(&replica);

    replica
        .client()
        .expect("RL.RULE SET later 'fixed 3 1d'", "3");
    caught_up(&replica, &primary);
    primary.client().expect("RL.PEEK k later", "1 3 ...");
}

#[test]
fn sentinel_promotes_a_replica_that_has_the_rules() {
    let mut primary = with_older_rule().start();
    let replica = replica_of(&primary, with_older_rule());
    let sentinel = Setup::sentinel_of(&primary).start();
    store(&mut primary.client());
    primary.client().expect("FLUSHALL", "OK");
    caught_up(&primary, &replica);
    eventually("Sentinel knows the replica", || {
        sentinel
            .client()
            .run("SENTINEL REPLICAS limits")
            .contains("master-link-status ok")
    });
    primary.kill();
    wait_for_promotion(&replica);
    expect_stored(&replica);
    replica.client().expect(&format!("EXISTS {KEY}"), "1");
}

#[test]
fn a_replica_takes_the_rules_of_each_new_primary() {
    let (first, second) = (Server::start(), Server::start());
    let replica = replica_of(
        &first,
        with_older_rule().config("repl-diskless-load swapdb"),
    );
    let follow = |primary: &Server| {
        replica
            .client()
            .expect(&format!("REPLICAOF 127.0.0.1 {}", primary.port), "OK");
        caught_up(primary, &replica);
    };
    store(&mut first.client());
    caught_up(&first, &replica);
    replica.client().expect("RL.PEEK k tenant-00005", "1 5 ...");
    follow(&second);
    replica.client().expect("RL.RULES", "api fixed 1 1d");
    replica
        .client()
        .expect("RL.PEEK k tenant-00005", "ERR unknown rule...");
    follow(&first);
    expect_stored(&replica);

    drop(first);
    eventually("the replica has its doubts", || {
        replica
            .client()
            .run("RL.PEEK k new")
            .starts_with("TRYAGAIN")
    });
}

#[test]
fn a_flush_while_writes_are_paused_is_made_up_for_afterwards() {
    let server = with_older_rule().config("appendonly yes").start();
    let mut client = server.client();
    store(&mut client);
    for line in ["MULTI", "FLUSHALL", "CLIENT PAUSE 60000 WRITE", "EXEC"] {
        client.run(line);
    }
    client.expect("DEBUG SLEEP 0.2", "OK");
    client.expect("DBSIZE", "0");
    client.expect("CLIENT UNPAUSE", "OK");
    eventually("the key is back", || client.run("DBSIZE") == "1");
}

#[test]
fn a_damaged_or_foreign_value_is_logged_and_replaced() {
    let other = Server::start();
    other.client().expect("RL.RULE SET api unlimited", "1");
    let Value::BulkString(unrelated) = stored_value(&mut other.client()) else {
        panic!("no value");
    };
    let server = with_older_rule().start();
    let mut client = server.client();
    store(&mut client);
    let mut as_hash = redis::pipe();
    as_hash.atomic().del(KEY).hset(KEY, "a", 1);
    for (damage, fault) in [
        (redis::pipe().set(KEY, 42), "a foreign value"),
        (redis::pipe().setrange(KEY, 90_000, "oops"), "damaged rules"),
        (redis::pipe().append(KEY, "oops"), "damaged rules"),
        (
            redis::pipe().set(KEY, &unrelated),
            "the rules of another server",
        ),
        (&mut as_hash, "a foreign value"),
    ] {
        let line = format!("the key {KEY} holds {fault}; the rules in force stay");
        let logged = || server.log().matches(&line).count();
        let before = logged();
        damage.exec(&mut client.0).unwrap();
        eventually(fault, || logged() == before + 1);
        expect_stored(&server);
        client.expect("BLPOP none 0.2", "(nil)");
        assert_eq!(logged(), before + 1);
    }
    let mut server = server;
    assert!(server.shut_down("SAVE"));
    server.restart(None);
    expect_stored(&server);
}

#[test]
fn the_value_of_a_newer_release_is_left_alone() {
    let server = with_older_rule().start();
    let mut client = server.client();
    store(&mut client);
    client.send(redis::cmd("SETRANGE").arg(KEY).arg(6).arg(b"\x02"));
    let value = stored_value(&mut client);
    client.expect(
        "RL.RULE DEL api",
        &format!("ERR the key {KEY} holds rules in the format of a newer release"),
    );
    client.expect("BLPOP none 0.3", "(nil)");
    assert_eq!(stored_value(&mut client), value);
    expect_stored(&server);
}
