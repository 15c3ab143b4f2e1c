//! Moving slots between the nodes of a cluster.

use std::ops::RangeInclusive;

use harness::{Server, eventually};

/// As `redis-cli --cluster reshard` does.
pub fn move_key_by_key(slot: u32, nodes: &[Server], from: usize, to: usize) {
    start_moving(slot, &nodes[from], &nodes[to]);
    finish_moving(slot, nodes, from, to);
}

/// Leaves the slot's keys at the target, and the slot with the source.
pub fn start_moving(slot: u32, source: &Server, target: &Server) {
    let (mut from, mut to) = (source.client(), target.client());
    let (from_id, to_id) = (from.run("CLUSTER MYID"), to.run("CLUSTER MYID"));
    to.expect(&format!("CLUSTER SETSLOT {slot} IMPORTING {from_id}"), "OK");
    from.expect(&format!("CLUSTER SETSLOT {slot} MIGRATING {to_id}"), "OK");
    eventually("every key has moved", || {
        let key = from.run(&format!("CLUSTER GETKEYSINSLOT {slot} 1"));
        if !key.is_empty() {
            let port = target.port;
            from.expect(&format!("MIGRATE 127.0.0.1 {port} {key} 0 30000"), "OK");
        }
        key.is_empty()
    });
}

pub fn finish_moving(slot: u32, nodes: &[Server], from: usize, to: usize) {
    let line = format!(
        "CLUSTER SETSLOT {slot} NODE {}",
        nodes[to].client().run("CLUSTER MYID")
    );
    for node in [to, from] {
        nodes[node].client().expect(&line, "OK");
    }
}

/// Atomically on Redis 8 and Valkey 9, and else key by key.
pub fn move_slots(slots: RangeInclusive<u32>, nodes: &[Server], from: usize, to: usize) {
    let (mut source, mut target) = (nodes[from].client(), nodes[to].client());
    let (range, to_id) = (
        format!("{} {}", slots.start(), slots.end()),
        target.run("CLUSTER MYID"),
    );
    let server = source.run("INFO server");
    if server.contains("valkey_version:") {
        let migrate = format!("CLUSTER MIGRATESLOTS SLOTSRANGE {range} NODE {to_id}");
        source.expect(&migrate, "OK");
    } else if server.contains("redis_version:7.") {
        return slots.for_each(|slot| move_key_by_key(slot, nodes, from, to));
    } else {
        let task = target.run(&format!("CLUSTER MIGRATION IMPORT {range}"));
        assert!(!task.starts_with("ERR"), "{task}");
    }
    let before = source.run("CLUSTER MYID");
    eventually("the slots have a new owner", || {
        let ranges: Vec<Vec<redis::Value>> = redis::cmd("CLUSTER")
            .arg("SLOTS")
            .query(&mut source.0)
            .unwrap();
        ranges.iter().all(|range| {
            let [first, last] = [0, 1].map(|at| harness::text(&range[at]).parse::<u32>().unwrap());
            !(first..=last).contains(slots.start()) || !harness::text(&range[2]).contains(&before)
        })
    });
}
