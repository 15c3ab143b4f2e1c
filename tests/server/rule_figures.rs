//! The figures in `docs/rules.md`, which gives the command that prints them. They are times, so no
//! ordinary run includes them.

use std::time::Instant;

use harness::{Client, Cluster, Server, Setup, command, eventually, text};

use crate::cluster_rules::{OWNER, routed, version};
use crate::scanning::{fill, scan};
use crate::stored_rules::{KEY, load, many_rules};

fn timing_server() -> Server {
    let slow_log = "slowlog-log-slower-than 0\nslowlog-max-len 4000000";
    Setup::with_module().config(slow_log).start()
}

/// The server's own times in microseconds, in order, of the calls of `name` that `action` makes.
fn times(client: &mut Client, name: &str, action: impl FnOnce(&mut Client)) -> Vec<u64> {
    client.expect("SLOWLOG RESET", "OK");
    action(client);
    let log: Vec<Vec<redis::Value>> = command("SLOWLOG GET -1").query(&mut client.0).unwrap();
    let calls = log
        .iter()
        .rev()
        .filter(|entry| text(&entry[3]).starts_with(name));
    calls
        .map(|entry| text(&entry[2]).parse().unwrap())
        .collect()
}

/// Prints a summary, and returns the median and the slowest.
fn report(what: &str, mut micros: Vec<u64>) -> (u64, u64) {
    micros.sort_unstable();
    let (median, most) = (micros[micros.len() / 2], micros[micros.len() - 1]);
    println!(
        "{what}: median {median} µs, slowest {most} µs of {}",
        micros.len()
    );
    (median, most)
}

#[test]
#[ignore = "measures"]
fn one_edit_among_ten_thousand_rules() {
    for (history, loads) in [("single edits", 1), ("loads that change every rule", 100)] {
        let server = timing_server();
        let mut client = server.client();
        for round in 1..=loads {
            assert_eq!(
                load(&mut client, &many_rules(10_000, round)),
                round.to_string()
            );
        }
        let edit = |client: &mut Client, limits: std::ops::Range<u32>| {
            for limit in limits {
                client.integers(&format!("RL.RULE SET tenant-05000 'fixed {limit} 1m'"));
            }
        };
        edit(&mut client, loads..101);
        let len = client.run(&format!("STRLEN {KEY}"));
        println!("after 100 {history}, the key has {len} bytes");
        let changes = times(&mut client, "RL.RULE", |client| edit(client, 200..220));
        let others = times(&mut client, "RL.RULE", |client| {
            for _ in 0..10 {
                client.integers("RL.RULE DEL tenant-05000");
                edit(client, 1..2);
            }
        });
        assert!(report("changing a rule", changes).0 < 10_000);
        assert!(report("adding or removing one", others).0 < 10_000);
    }
}

#[test]
#[ignore = "measures"]
fn a_scan_of_a_million_keys() {
    let server = Server::start();
    let mut client = server.client();
    let banned = fill(&mut client, 1_000_000);
    // Each inner GET would be logged too.
    client.expect(
        "CONFIG SET slowlog-log-slower-than 15 slowlog-max-len 100000",
        "OK",
    );
    let find = |client: &mut Client| assert_eq!(scan(client, "BANNED"), banned);
    // A call does the same work in each scan, so its best time is free of other processes' turns.
    let [first, second, third] = [(); 3].map(|()| times(&mut client, "RL.SCAN", find));
    let best = first
        .iter()
        .zip(second)
        .zip(third)
        .map(|((&a, b), c)| a.min(b).min(c));
    let (_, slowest) = report("each call's best of three", best.collect());
    report("one scan", first);
    assert!(slowest < 1000);
}

#[test]
#[ignore = "measures"]
fn the_top_keys_in_a_flood_of_three_million() {
    let server = Server::start();
    let mut client = server.client();
    let before: i64 = client.info("memory", "used_memory");
    let script = "for n = ARGV[1], ARGV[1] + 29999 do redis.call('RL.FIXED', 'ip:' .. n, 0, 1) \
                  if n % 10 == 0 then redis.call('RL.FIXED', 'hot:' .. n % 900, 0, 1) end end";
    for first in (0..3_000_000).step_by(30_000) {
        client.expect(&format!("EVAL \"{script}\" 0 {first}"), "(nil)");
    }
    let top: Vec<(String, u64)> = redis::cmd("RL.TOP").arg(90).query(&mut client.0).unwrap();
    assert!(
        top.iter().all(|(key, _)| key.starts_with("hot:")),
        "{top:?}"
    );
    let grown = client.info::<i64>("memory", "used_memory") - before;
    println!(
        "90 keys with 3333 or 3334 denials show {} to {}; {grown} bytes",
        top[89].1, top[0].1
    );
    client.expect("CONFIG SET slowlog-log-slower-than 0", "OK");
    let ask = |client: &mut Client| (0..100).for_each(|_| client.expect("RL.TOP 100", "hot:..."));
    report("RL.TOP 100", times(&mut client, "RL.TOP", ask));
}

#[test]
#[ignore = "measures"]
fn an_edit_reaching_six_nodes() {
    let mut cluster = Cluster::start(Setup::with_module());
    for primary in 0..3 {
        cluster.add_replica_of(primary);
    }
    routed(&cluster[0], "RL.RULE SET first unlimited");
    load(&mut cluster[OWNER].client(), &many_rules(10_000, 0));
    let time = |what: &str, nodes: &[Server], wanted: u64, start: Instant| {
        eventually(what, || nodes.iter().all(|node| version(node) == wanted));
        println!("{what}: {:?}", start.elapsed());
        assert!(start.elapsed().as_secs() < 1);
    };
    let edit = |cluster: &Cluster, limit: u64| {
        let line = format!("RL.RULE SET tenant-00001 'fixed {limit} 1m'");
        routed(&cluster[OWNER], &line).parse::<u64>().unwrap()
    };
    let mut owner = cluster[OWNER].client();
    let mut clients: Vec<_> = cluster.nodes.iter().map(Server::client).collect();
    let spread = (3..103)
        .map(|made| {
            let start = Instant::now();
            owner.integers(&format!("RL.RULE SET tenant-00002 'fixed {made} 1m'"));
            let took = start.elapsed();
            clients
                .iter_mut()
                .for_each(|node| node.expect("RL.RULE VERSION", &made.to_string()));
            took.as_micros() as u64
        })
        .collect();
    report("an edit, until all six nodes have it", spread);

    cluster[0]
        .client()
        .run("DEBUG DROP-CLUSTER-PACKET-FILTER 9");
    let made = edit(&cluster, 1);
    cluster[0]
        .client()
        .run("DEBUG DROP-CLUSTER-PACKET-FILTER -1");
    time(
        "a node that was cut off",
        &cluster.nodes,
        made,
        Instant::now(),
    );
    cluster.nodes[2].restart(None);
    time(
        "a node that restarted empty",
        &cluster.nodes[2..3],
        made,
        Instant::now(),
    );
    let new = Setup::with_module().cluster().start();
    let start = Instant::now();
    cluster.meet(new);
    time(
        "a new node, from CLUSTER MEET",
        &cluster.nodes[6..],
        made,
        start,
    );
}
