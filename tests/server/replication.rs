//! Replicas hold what the primary holds, with or without the module.

use std::collections::BTreeSet;

use harness::{Client, Clock, Server, Setup, eventually};

use crate::traffic::{EACH_ALGORITHM, RULES, Traffic};

/// Pings would move the replication offset, and the tests' clock steps would time the link out.
const QUIET_LINK: &str = "repl-ping-replica-period 100000\nrepl-timeout 200000";

pub fn replica_of(primary: &Server, setup: Setup) -> Server {
    let replica = setup
        .config(&format!("replicaof 127.0.0.1 {}", primary.port))
        .start();
    caught_up(primary, &replica);
    replica
}

pub fn caught_up(primary: &Server, replica: &Server) {
    let (mut primary, mut replica) = (primary.client(), replica.client());
    let written: u64 = primary.info("replication", "master_repl_offset");
    eventually("the replica has caught up", || {
        replica.info::<String>("replication", "master_link_status") == "up"
            && replica.info::<u64>("replication", "slave_repl_offset") >= written
    });
}

fn offset(primary: &mut Client) -> u64 {
    primary.info("replication", "master_repl_offset")
}

fn pair() -> (Server, Server, Clock) {
    let clock = Clock::stopped();
    let setup = Setup::with_module().clock(&clock).config(QUIET_LINK);
    let primary = setup.clone().start();
    let replica = replica_of(&primary, setup);
    (primary, replica, clock)
}

#[test]
fn replicas_match_after_random_traffic_and_both_kinds_of_resync() {
    let clock = Clock::stopped();
    let primary = Setup::with_module()
        .clock(&clock)
        .config(RULES)
        .config(QUIET_LINK)
        .config("repl-backlog-size 64mb")
        .start();
    let (mut client, mut traffic) = (primary.client(), Traffic::new(1));
    traffic.send(&mut client, &clock, 1000);

    let diskless = Setup::with_module().config("repl-diskless-load swapdb");
    let replicas = [diskless, Setup::without_module()]
        .map(|setup| replica_of(&primary, setup.clock(&clock).config(QUIET_LINK)));
    let mut seen = String::new();
    for round in 0..40 {
        if round == 20 {
            client.expect("CLIENT KILL TYPE replica", "2");
        }
        traffic.send(&mut client, &clock, 300);
        for key in ["mixed:0", "held:0", "held:1"] {
            seen += &client.run(&format!("RL.INFO {key}"));
        }
        for replica in &replicas {
            caught_up(&primary, replica);
            assert_eq!(
                replica.client().snapshot(),
                client.snapshot(),
                "round {round}"
            );
        }
    }
    for sign in ["pace 1mo", "scale 50", "concurrent", "state closed", "open"] {
        assert!(seen.contains(sign), "the traffic never led to {sign}");
    }
    assert_eq!(client.info::<u32>("stats", "sync_full"), 2);
    assert_eq!(client.info::<u32>("stats", "sync_partial_ok"), 2);
    assert!(
        replicas[1]
            .client()
            .run("INFO commandstats")
            .contains("cmdstat_setrange")
    );
}

#[test]
fn calls_that_change_nothing_replicate_nothing() {
    let (primary, _replica, clock) = pair();
    let mut client = primary.client();
    for rule in EACH_ALGORITHM {
        client.expect(&format!("RL.TAKE '{rule}' '{rule}' 3"), "1 ...");
    }
    client.expect("RL.FIXED banned 1 1m", "1 ...");
    client.expect("RL.FIXED banned 1 1m BAN 1h", "0 ...");
    client.expect("RL.BEGIN held FOR 1m c 'concurrent 1' 1", "1 ...");
    clock.step(1500);
    let before = (offset(&mut client), client.snapshot());
    for rule in EACH_ALGORITHM {
        client.expect(&format!("RL.TAKE '{rule}' '{rule}'"), "0 ...");
        client.expect(&format!("RL.TAKE '{rule}' '{rule}' 0"), "1 ...");
        client.expect(
            &format!("RL.TAKE other '{rule}' 1 '{rule}' '{rule}' 1"),
            "0 ...",
        );
        client.expect(&format!("RL.TAKEUPTO '{rule}' '{rule}' 5"), "0 ...");
        client.expect(&format!("RL.CHARGE '{rule}' '{rule}' 0"), "1 ...");
        client.expect(&format!("RL.PEEK other '{rule}'"), "1 ...");
        client.expect(&format!("RL.OVERRIDE '{rule}' CLEAR"), "OK");
    }
    client.expect("RL.FIXED banned 1 1m BAN 1h", "0 ...");
    client.expect("RL.TAKE other unlimited", "1 ...");
    client.expect("RL.REFUND other 'token 5 1' 1", "1 ...");
    client.expect("RL.RESET other", "0");
    client.expect("RL.UNBAN other", "0");
    client.expect("RL.BEGIN held FOR 1m c 'concurrent 1' 1", "1 ...");
    client.expect("RL.BEGIN other FOR 1m c 'concurrent 1' 1", "0 ...");
    client.expect("RL.RENEW other FOR 1m c 'concurrent 1' 1", "0");
    client.expect("RL.END other AS OK c 'concurrent 1' 1", "0");
    assert_eq!((offset(&mut client), client.snapshot()), before);
}

#[test]
fn a_take_of_several_keys_replicates_as_one_transaction() {
    let (primary, replica, _clock) = pair();
    primary.client().expect(
        "RL.TAKE a 'fixed 5 1m' 1 b 'token 5 1' 1 c 'sliding 5 1m' 1",
        "1 ...",
    );
    caught_up(&primary, &replica);
    let calls = |name: &str| {
        replica
            .client()
            .info::<String>("commandstats", &format!("cmdstat_{name}"))
    };
    assert!(calls("exec").starts_with("calls=1,"));
    assert!(calls("set").starts_with("calls=3,"));
}

#[test]
fn a_replica_peeks_but_does_not_take() {
    let (primary, replica, _clock) = pair();
    primary
        .client()
        .expect("RL.SLIDING k 2 1m", "1 2 1 0 60000");
    caught_up(&primary, &replica);
    let mut client = replica.client();
    client.expect("RL.PEEK k 'sliding 2 1m'", "1 2 0 0 60000 0");
    client.expect("RL.PEEK k 'sliding 2 1m' 2", "0 2 1 60000 60000 0");
    client.expect("RL.INFO k", "algorithm sliding usage 1 ...");
    client.expect("RL.TAKE k 'sliding 2 1m'", "READONLY ...");
}

#[test]
fn replicated_bytes_do_not_grow_with_the_log() {
    let (primary, _replica, clock) = pair();
    let mut client = primary.client();
    let [short, long] = [1000, 10_000].map(|entries| {
        let mut call = |count| {
            for _ in 0..count {
                clock.step(1);
                client.expect(
                    &format!("RL.SLIDING k{} 10000 {entries}ms", entries % 7),
                    "1 ...",
                );
            }
            offset(&mut client)
        };
        let full = call(entries);
        (call(8000) - full) / 8000
    });
    assert!(short < 100 && long < 100, "{short} and {long} bytes a call");
}

/// A replica loses a key if its clock is ahead or it evicts. `SETRANGE` then makes a new string.
#[test]
fn a_promoted_replica_answers_for_keys_that_it_rebuilt_from_stray_patches() {
    let (primary, replica, clock) = pair();
    let (mut client, mut promoted) = (primary.client(), replica.client());
    let kinds = [
        ("RL.TAKE $", "sliding 1000 1h"),
        ("RL.EACH $ $", "sliding 1000 1h"),
        ("RL.TAKE $", "sliding 1000 1h and sliding 2000 2h"),
        ("RL.TAKE $", "sliding 1000 1h and token 1000 1"),
        ("RL.BEGIN # FOR 1h $", "concurrent 1000"),
        ("RL.BEGIN # FOR 1h $", "concurrent 1000 and sliding 1000 1h"),
    ];
    // Each kind has keys that are lost 1 to 6 calls before the end.
    let keys = || (0..kinds.len()).flat_map(|kind| (1..=6).map(move |calls| (kind, calls)));
    let line = |(kind, calls): (usize, u32), left: u32| {
        let (form, rule) = kinds[kind];
        form.replace('#', &format!("ticket:{kind}:{calls}:{left}"))
            .replace('$', &format!("{kind}:{calls} '{rule}' 1"))
    };
    promoted.expect("CONFIG SET replica-read-only no", "OK");
    for left in (1..=130).rev() {
        clock.step(1000);
        for (kind, calls) in keys() {
            if calls == left {
                caught_up(&primary, &replica);
                promoted.expect(&format!("DEL {kind}:{calls}"), "1");
            }
            client.expect(&line((kind, calls), left), "1 ...");
        }
    }
    client.expect("SETBIT bitmap 5000 1", "0");
    caught_up(&primary, &replica);
    promoted.expect("REPLICAOF NO ONE", "OK");

    let (whole, rebuilt) = (client.snapshot(), promoted.snapshot());
    let mut kinds_with_strays = BTreeSet::new();
    for (kind, calls) in keys() {
        let key = format!("{kind}:{calls}");
        if whole[key.as_bytes()].0 != rebuilt[key.as_bytes()].0 {
            kinds_with_strays.insert(kind);
        }
        promoted.expect(&line((kind, calls), 0), "1 ...");
        assert!(promoted.integers(&format!("PTTL {key}"))[0] > 0, "{key}");
    }
    assert_eq!(kinds_with_strays.len(), kinds.len());
    promoted.expect("RL.SLIDING bitmap 1000 1h", "WRONGTYPE ...");
    promoted.expect("RL.RESET bitmap", "WRONGTYPE ...");
    promoted.expect("BITPOS bitmap 1", "5000");
}

#[test]
fn no_patches_of_random_traffic_build_a_value_that_is_refused() {
    let (primary, replica, clock) = pair();
    let (mut client, mut loser) = (primary.client(), replica.client());
    client.expect(&format!("CONFIG SET {RULES}"), "OK");
    loser.expect("CONFIG SET replica-read-only no", "OK");
    let (mut traffic, mut strays) = (Traffic::new(11), 0);
    for round in 0..150 {
        loser.expect("FLUSHALL", "OK");
        traffic.send(&mut client, &clock, 10 + round % 50);
        caught_up(&primary, &replica);
        for (key, (value, _)) in loser.snapshot() {
            let key = String::from_utf8(key).unwrap();
            let info = loser.run(&format!("RL.INFO {key}"));
            let is_refused = info.starts_with("WRONGTYPE") && !key.starts_with("ticket:");
            assert!(!is_refused, "{info}: {}", value.escape_ascii());
            strays += usize::from(value.len() > 128 && info == "(nil)");
        }
    }
    assert!(strays > 100, "only {strays} strays");
}
