//! Three primaries, and a slot that moves under load.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::thread;

use harness::{Client, Cluster, Server, Setup, command, eventually, text};
use redis::cluster::ClusterClient;

use crate::resharding::{move_key_by_key, move_slots};

/// The slot of the hash tag `{b}`, which the first node starts with.
const SLOT: u32 = 3300;
const LIMIT: i64 = 2000;

fn cluster() -> [Server; 3] {
    let nodes = Cluster::start(Setup::with_module()).nodes;
    nodes.try_into().ok().unwrap()
}

/// Sends a command as a cluster client does, following redirects from the first node.
fn routed(clients: &mut [(u16, Client)], line: &str) -> String {
    let mut reply = clients[0].1.run(line);
    while let Some(port) = reply
        .strip_prefix("MOVED ")
        .or(reply.strip_prefix("ASK "))
        .and_then(|to| to.rsplit(':').next())
    {
        let (_, client) = clients
            .iter_mut()
            .find(|(node, _)| node.to_string() == port)
            .unwrap();
        if reply.starts_with("ASK") {
            client.expect("ASKING", "OK");
        }
        reply = client.run(line);
    }
    reply
}

/// Takes from every algorithm while `move_slot` runs, and then until the limits are spent.
fn admits_the_limit_while(nodes: &[Server; 3], move_slot: impl FnOnce()) {
    let lines = [
        "RL.FIXED {b}f 2000 1d",
        "RL.SLIDING {b}s 2000 1d",
        "RL.TOKEN {b}t 2000 1/d",
        "RL.LEAKY {b}l 2000 1/d",
        "RL.TAKE {b}one 'sliding 2000 1d' 1 {b}two 'token 3000 1/d' 1",
    ];
    nodes[0]
        .client()
        .expect("RL.OVERRIDE {b}vip unlimited", "OK");
    let (admitted, moved) = (lines.map(|_| AtomicI64::new(0)), AtomicBool::new(false));
    thread::scope(|scope| {
        for (line, admitted) in lines.iter().zip(&admitted) {
            let mut clients = nodes.each_ref().map(|node| (node.port, node.client()));
            let moved = &moved;
            scope.spawn(move || {
                // Slowly until the move is done, so that it happens while there is quota left.
                eventually("the slot has moved", || {
                    take(&mut clients, line, admitted);
                    moved.load(SeqCst)
                });
                for _ in 0..LIMIT {
                    take(&mut clients, line, admitted);
                }
            });
        }
        eventually("the load is under way", || {
            admitted.iter().all(|count| count.load(SeqCst) > 20)
        });
        move_slot();
        moved.store(true, SeqCst);
    });
    assert_eq!(admitted.map(AtomicI64::into_inner), [LIMIT; 5]);
    nodes[1].client().expect("RL.FIXED {b}vip 0 1", "1 ...");
    nodes[1]
        .client()
        .expect(&format!("CLUSTER COUNTKEYSINSLOT {SLOT}"), "7");
}

fn take(clients: &mut [(u16, Client)], line: &str, admitted: &AtomicI64) {
    let reply = routed(clients, line);
    assert!(
        ["1 ", "0 ", "TRYAGAIN"]
            .iter()
            .any(|start| reply.starts_with(start)),
        "{line}: {reply}"
    );
    admitted.fetch_add(reply.starts_with("1 ").into(), SeqCst);
}

#[test]
fn keys_route_and_a_cross_slot_take_is_refused_whole() {
    let nodes = cluster();
    let mut first = nodes[0].client();
    first.expect(
        "RL.FIXED a 5 1m",
        &format!("MOVED 15495 127.0.0.1:{}", nodes[2].port),
    );
    first.expect("RL.TAKE b 'fixed 5 1m' 1 f 'fixed 5 1m' 1", "CROSSSLOT ...");
    first.expect("DBSIZE", "0");

    let url = format!("redis://127.0.0.1:{}", nodes[0].port);
    let mut client = ClusterClient::new([url]).unwrap().get_connection().unwrap();
    for user in 0..30 {
        let take = command(&format!(
            "RL.TAKE {{{user}}}s 'fixed 5 1m' 1 {{{user}}}d 'fixed 50 1d' 1"
        ));
        assert_eq!(text(&take.query(&mut client).unwrap()), "1 5 4 0 60000 0");
    }
    assert!(
        nodes
            .iter()
            .all(|node| node.client().integers("DBSIZE")[0] > 0)
    );
}

#[test]
fn a_slot_moved_key_by_key_keeps_its_limits() {
    let nodes = cluster();
    admits_the_limit_while(&nodes, || {
        move_key_by_key(&(SLOT..=SLOT), &nodes[0], &nodes[1])
    });
}

#[test]
fn a_slot_moved_in_the_best_way_that_the_server_has_keeps_its_limits() {
    let nodes = cluster();
    admits_the_limit_while(&nodes, || move_slots(&(SLOT..=SLOT), &nodes[0], &nodes[1]));
}
