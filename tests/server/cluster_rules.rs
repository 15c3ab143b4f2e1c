//! Stored rules in a cluster.

use std::collections::BTreeSet;
use std::sync::Barrier;
use std::thread;

use harness::{Client, Cluster, Server, Setup, eventually};

use crate::resharding::{finish_moving, move_slots, start_moving};
use crate::stored_rules::{KEY, load, many_rules};

/// The reserved key's slot, and the node that starts with it.
const SLOT: u32 = 6410;
pub const OWNER: usize = 1;

/// A key in the slots of each primary.
const KEYS: [&str; 3] = ["b", "c", "a"];

const DROP_MODULE_MESSAGES: &str = "DEBUG DROP-CLUSTER-PACKET-FILTER 9";
const DROP_NOTHING: &str = "DEBUG DROP-CLUSTER-PACKET-FILTER -1";

fn quick_to_fail_over() -> Setup {
    Setup::with_module().config("cluster-node-timeout 1500\ncluster-replica-validity-factor 0")
}

/// Sends a command as a cluster client does: it follows `MOVED`, and tries again when told to.
pub fn routed(node: &Server, line: &str) -> String {
    let (mut port, mut reply) = (node.port, String::new());
    eventually(line, || {
        reply = Client::connect(port, "").map_or("CLUSTERDOWN".into(), |mut to| to.run(line));
        port = match reply.strip_prefix("MOVED ") {
            Some(to) => to.rsplit(':').next().unwrap().parse().unwrap(),
            None => node.port,
        };
        !["MOVED", "TRYAGAIN", "CLUSTERDOWN"]
            .iter()
            .any(|code| reply.starts_with(code))
    });
    reply
}

/// `INFO` shows what is in force, and makes no node look for more.
pub fn version(node: &Server) -> u64 {
    node.client().info("rl", "rl_rules_version")
}

fn wait_for_version(nodes: &[Server], wanted: u64) {
    eventually("every node has the rules", || {
        nodes.iter().all(|node| version(node) == wanted)
    });
    let digest = |node: &Server| node.client().info::<u64>("rl", "rl_rules_digest");
    assert_eq!(nodes.iter().map(digest).collect::<BTreeSet<_>>().len(), 1);
}

fn tell_the_others(cluster: &Cluster, line: &str) {
    for node in [0, 2] {
        cluster[node].client().expect(line, "OK");
    }
}

/// Takes by name until the node decides. Until then it must ask for a retry.
fn expect_no_unknown_rule(node: &Server, key: &str, rule: &str) {
    let reply = routed(node, &format!("RL.TAKE {key} {rule} 0"));
    assert!(reply.starts_with("1 "), "{reply}");
}

#[test]
fn edits_go_through_any_node_and_reach_all() {
    let mut cluster = Cluster::start(Setup::with_module());
    let replicas = [0, OWNER].map(|primary| cluster.add_replica_of(primary));
    let moved = format!("MOVED {SLOT} 127.0.0.1:{}", cluster[OWNER].port);
    for node in [0, 2].into_iter().chain(replicas) {
        cluster[node]
            .client()
            .expect("RL.RULE SET a unlimited", &moved);
    }
    cluster[0]
        .client()
        .expect(&format!("CLUSTER KEYSLOT {KEY}"), &SLOT.to_string());
    for (made, node) in (1..).zip(&cluster.nodes) {
        assert_eq!(
            routed(node, &format!("RL.RULE SET r{made} 'fixed 5 1d'")),
            made.to_string()
        );
        for (primary, key) in cluster.nodes.iter().zip(KEYS) {
            expect_no_unknown_rule(primary, key, &format!("r{made}"));
        }
        wait_for_version(&cluster.nodes, made);
    }
    assert_eq!(routed(&cluster[0], "RL.RULE SCALE r1 40 FOR 1h"), "OK");
    eventually("the scale has spread", || {
        cluster.all("RL.RULE LIST", |list| list.contains("scale 40"))
    });
    for key in KEYS {
        assert!(
            routed(&cluster[0], &format!("RL.TAKE {key} typo")).starts_with("ERR unknown rule")
        );
    }

    let mut owner = cluster[OWNER].client();
    for line in [
        "MULTI",
        "GET c",
        "RL.RULE DEL r1",
        "RL.SCAN 0",
        "RL.RULE VERSION",
    ] {
        owner.run(line);
    }
    let replies = owner.run("EXEC");
    assert_eq!(replies.matches("ERR in a cluster").count(), 2, "{replies}");
    assert!(replies.ends_with(" 5"), "{replies}");

    let replica = &cluster[replicas[0]];
    cluster[0].client().expect("RL.OVERRIDE b unlimited", "OK");
    eventually("the replica has the key", || {
        replica.client().run("DBSIZE") == "1"
    });
    let mut reader = replica.client();
    reader.expect(
        "RL.SCAN 0",
        "ERR on a replica in a cluster, send READONLY...",
    );
    reader.expect("READONLY", "OK");
    reader.expect("RL.SCAN 0 COUNT 100000", "0 b");
    assert!(
        cluster
            .nodes
            .iter_mut()
            .all(|node| node.shut_down("NOSAVE"))
    );
}

#[test]
fn racing_edits_all_hold_unless_they_ask_for_the_same_version() {
    let cluster = Cluster::start(Setup::with_module());
    let race = |connections: usize, line: &(dyn Fn(usize) -> String + Sync)| {
        let start = Barrier::new(connections);
        thread::scope(|scope| {
            let (start, cluster) = (&start, &cluster);
            let editor = |n| {
                scope.spawn(move || {
                    start.wait();
                    routed(&cluster[n % 3], &line(n))
                })
            };
            let editors: Vec<_> = (0..connections).map(editor).collect();
            editors
                .into_iter()
                .map(|editor| editor.join().unwrap())
                .collect::<Vec<_>>()
        })
    };
    for round in 0..5 {
        let replies = race(20, &|n| format!("RL.RULE SET r{round}-{n} 'fixed {n} 1m'"));
        assert!(
            replies.iter().all(|reply| reply.parse::<u64>().is_ok()),
            "{replies:?}"
        );
    }
    wait_for_version(&cluster.nodes, 100);
    assert!(cluster.all("INFO rl", |info| info.contains("rl_rules:100\r")));

    for at in 100..120 {
        let mut replies = race(2, &|n| {
            format!("RL.RULE SET api 'fixed {at}{n} 1m' IFVERSION {at}")
        });
        replies.sort();
        assert_eq!(replies[0], (at + 1).to_string());
        assert!(replies[1].starts_with("CONFLICT"), "{replies:?}");
    }
}

#[test]
fn nodes_that_are_new_empty_or_cut_off_catch_up_and_never_deny_knowing_a_rule() {
    let mut cluster = Cluster::start(Setup::with_module());
    assert_eq!(routed(&cluster[0], "RL.RULE SET first 'fixed 5 1d'"), "1");
    assert_eq!(
        load(&mut cluster[OWNER].client(), &many_rules(10_000, 0)),
        "2"
    );
    cluster.add_primary();
    wait_for_version(&cluster.nodes, 2);

    let mut cut_off = cluster[0].client();
    cut_off.expect(DROP_MODULE_MESSAGES, "OK");
    assert_eq!(routed(&cluster[2], "RL.RULE LOAD 'new = fixed 5 1d'"), "3");
    cut_off.expect("RL.TAKE b new", "TRYAGAIN ...");
    cut_off.expect("RL.TAKE b tenant-00007", "1 7 ...");
    cut_off.expect(DROP_NOTHING, "OK");
    expect_no_unknown_rule(&cluster[0], "b", "new");

    for node in [2, OWNER] {
        cluster.nodes[node].restart(None);
    }
    for node in [2, OWNER] {
        expect_no_unknown_rule(&cluster[node], KEYS[node], "new");
    }
    assert_eq!(routed(&cluster[OWNER], "RL.RULE SET last unlimited"), "4");
    wait_for_version(&cluster.nodes, 4);
}

#[test]
fn an_owner_with_an_old_dump_takes_no_edit_until_it_has_heard_the_others() {
    let mut cluster = Cluster::start(Setup::with_module());
    assert_eq!(routed(&cluster[0], "RL.RULE SET a unlimited"), "1");
    cluster[OWNER].client().expect("SAVE", "OK");
    assert_eq!(routed(&cluster[0], "RL.RULE SET b unlimited"), "2");
    wait_for_version(&cluster.nodes, 2);
    tell_the_others(&cluster, DROP_MODULE_MESSAGES);
    cluster.nodes[OWNER].restart(None);
    cluster.wait_until_up();
    let mut owner = cluster[OWNER].client();
    owner.expect("RL.RULE SET c unlimited", "TRYAGAIN ...");
    tell_the_others(&cluster, DROP_NOTHING);
    assert_eq!(routed(&cluster[0], "RL.RULE SET c unlimited"), "3");
    owner.expect("RL.RULES", "a unlimited b unlimited c unlimited");
}

#[test]
fn an_edit_that_most_primaries_miss_is_not_acknowledged_until_it_is_sent_again() {
    let cluster = Cluster::start(Setup::with_module());
    assert_eq!(routed(&cluster[0], "RL.RULE SET a unlimited"), "1");
    tell_the_others(&cluster, DROP_MODULE_MESSAGES);
    let mut impatient = cluster[OWNER].client();
    let edit = harness::command("RL.RULE SET b unlimited").get_packed_command();
    impatient.0.send_packed_command(&edit).unwrap();
    wait_for_version(&cluster.nodes[OWNER..=OWNER], 2);
    drop(impatient);
    let mut owner = cluster[OWNER].client();
    owner.expect("RL.RULE SET c unlimited", "TRYAGAIN most primaries...");
    tell_the_others(&cluster, DROP_NOTHING);
    assert_eq!(routed(&cluster[0], "RL.RULE SET c unlimited"), "3");
    wait_for_version(&cluster.nodes, 3);
}

#[test]
fn the_rules_survive_the_move_of_their_slot_and_a_restart_of_all_nodes() {
    let mut cluster = Cluster::start(Setup::with_module().config("appendonly yes"));
    assert_eq!(routed(&cluster[0], "RL.RULE SET a 'fixed 5 1d'"), "1");
    start_moving(&(SLOT..=SLOT), &cluster[OWNER], &cluster[2]);
    let mut source = cluster[OWNER].client();
    source.expect("RL.RULE SET b unlimited", "TRYAGAIN ...");
    source.expect("BLPOP c 0.3", "(nil)");
    finish_moving(&(SLOT..=SLOT), &cluster[OWNER], &cluster[2]);
    assert_eq!(routed(&cluster[OWNER], "RL.RULE SET b unlimited"), "2");
    move_slots(&(SLOT..=SLOT), &cluster[2], &cluster[0]);
    assert_eq!(routed(&cluster[OWNER], "RL.RULE SET c unlimited"), "3");
    for (node, keys) in cluster.nodes.iter().zip([KEY, "", ""]) {
        node.client().expect("FLUSHALL", "OK");
        node.client().expect("KEYS *", keys);
    }

    cluster.nodes.iter_mut().for_each(Server::kill);
    cluster
        .nodes
        .iter_mut()
        .rev()
        .for_each(|node| node.restart(None));
    for (node, key) in cluster.nodes.iter().zip(KEYS) {
        expect_no_unknown_rule(node, key, "a");
    }
    wait_for_version(&cluster.nodes, 3);
}

#[test]
fn the_rules_survive_the_move_of_every_slot() {
    let mut cluster = Cluster::start(Setup::with_module());
    let spare = cluster.add_primary();
    assert_eq!(routed(&cluster[0], "RL.RULE SET r0 unlimited"), "1");
    let thirds = [0..=5460, 5461..=10922, 10923..=16383];
    for (from, slots) in thirds.into_iter().enumerate() {
        // A primary that loses its last slot would become a replica in the middle of the move.
        cluster[from]
            .client()
            .expect("CONFIG SET cluster-allow-replica-migration no", "OK");
        move_slots(&slots, &cluster[from], &cluster[spare]);
        let made = routed(
            &cluster[from],
            &format!("RL.RULE SET r{} unlimited", from + 1),
        );
        assert_eq!(made, (from + 2).to_string());
    }
    wait_for_version(&cluster.nodes, 4);
    cluster[spare].client().expect("KEYS *", KEY);
}

#[test]
fn a_replica_takes_over_from_an_owner_that_hangs_and_then_from_one_that_dies() {
    let mut cluster = Cluster::start(quick_to_fail_over());
    let replica = cluster.add_replica_of(OWNER);
    let wait_for_role = |node: &Server, role: &str| {
        eventually(role, || {
            node.client().info::<String>("replication", "role") == role
        });
    };
    assert_eq!(routed(&cluster[0], "RL.RULE SET a unlimited"), "1");
    let mut stale = cluster[OWNER].client();
    cluster[OWNER].signal("STOP");
    wait_for_role(&cluster[replica], "master");
    assert_eq!(routed(&cluster[replica], "RL.RULE SET b unlimited"), "2");
    let late = harness::command("RL.RULE SET late unlimited").get_packed_command();
    stale.0.send_packed_command(&late).unwrap();
    cluster[OWNER].signal("CONT");
    let reply = harness::text(&stale.0.recv_response().unwrap());
    assert!(reply.parse::<u64>().is_err(), "{reply}");
    wait_for_role(&cluster[OWNER], "slave");
    wait_for_version(&cluster.nodes, 2);

    crate::replication::caught_up(&cluster[replica], &cluster[OWNER]);
    assert_eq!(routed(&cluster[0], "RL.RULE SET c unlimited"), "3");
    drop(cluster.nodes.remove(replica));
    assert_eq!(routed(&cluster[0], "RL.RULE SET d unlimited"), "4");
    wait_for_version(&cluster.nodes, 4);
    cluster[2].client().expect(
        "RL.RULES",
        "a unlimited b unlimited c unlimited d unlimited",
    );
}

#[test]
fn the_rules_survive_an_owner_without_replicas_and_leave_with_a_reset() {
    let mut cluster = Cluster::start(Setup::with_module());
    assert_eq!(routed(&cluster[0], "RL.RULE SET a unlimited"), "1");
    let lost = cluster.id(OWNER);
    drop(cluster.nodes.remove(OWNER));
    assert!(cluster.all(&format!("CLUSTER FORGET {lost}"), |reply| reply == "OK"));
    cluster[0]
        .client()
        .expect("CLUSTER ADDSLOTSRANGE 5461 10922", "OK");
    assert_eq!(routed(&cluster[1], "RL.RULE SET b unlimited"), "2");
    cluster[0].client().expect("KEYS *", KEY);

    cluster[1].client().expect("CLUSTER RESET HARD", "OK");
    wait_for_version(&cluster.nodes[1..], 0);
    assert_eq!(version(&cluster[0]), 2);
}
