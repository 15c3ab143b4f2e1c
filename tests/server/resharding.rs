//! Moving slots between the nodes of a cluster.

use std::ops::RangeInclusive;

use harness::{Client, Server, command, eventually, text};
use redis::Value;

type Slots = RangeInclusive<u32>;

/// Sends `CLUSTER <before> <slot> <after>` for each slot, and returns the replies.
fn for_each_slot(node: &mut Client, before: &str, slots: &Slots, after: &str) -> Vec<Value> {
    let mut lines = redis::pipe();
    for slot in slots.clone() {
        lines.add_command(command(&format!("CLUSTER {before} {slot} {after}")));
    }
    lines.query(&mut node.0).unwrap()
}

fn id(node: &Server) -> String {
    node.client().run("CLUSTER MYID")
}

/// As `redis-cli --cluster reshard` does.
pub fn move_key_by_key(slots: &Slots, source: &Server, target: &Server) {
    start_moving(slots, source, target);
    finish_moving(slots, source, target);
}

/// Leaves the slots' keys at the target, and the slots with the source.
pub fn start_moving(slots: &Slots, source: &Server, target: &Server) {
    let (mut from, mut to) = (source.client(), target.client());
    for_each_slot(
        &mut to,
        "SETSLOT",
        slots,
        &format!("IMPORTING {}", id(source)),
    );
    for_each_slot(
        &mut from,
        "SETSLOT",
        slots,
        &format!("MIGRATING {}", id(target)),
    );
    eventually("every key has moved", || {
        let keys = for_each_slot(&mut from, "GETKEYSINSLOT", slots, "1");
        let key = keys.iter().map(text).find(|key| !key.is_empty());
        let migrate = |key| format!("MIGRATE 127.0.0.1 {} {key} 0 30000", target.port);
        key.map(|key| from.expect(&migrate(key), "OK")).is_none()
    });
}

pub fn finish_moving(slots: &Slots, source: &Server, target: &Server) {
    for node in [target, source] {
        for_each_slot(
            &mut node.client(),
            "SETSLOT",
            slots,
            &format!("NODE {}", id(target)),
        );
    }
}

/// Atomically on Redis 8 and Valkey 9, and else key by key.
pub fn move_slots(slots: &Slots, source: &Server, target: &Server) {
    let (mut from, to_id) = (source.client(), id(target));
    let range = format!("{} {}", slots.start(), slots.end());
    let server = from.run("INFO server");
    if server.contains("valkey_version:") {
        from.expect(
            &format!("CLUSTER MIGRATESLOTS SLOTSRANGE {range} NODE {to_id}"),
            "OK",
        );
    } else if server.contains("redis_version:7.") {
        move_key_by_key(slots, source, target);
    } else {
        let task = target
            .client()
            .run(&format!("CLUSTER MIGRATION IMPORT {range}"));
        assert!(!task.starts_with("ERR"), "{task}");
    }
    eventually("the slots have a new owner", || {
        let ranges: Vec<Vec<Value>> = command("CLUSTER SLOTS").query(&mut from.0).unwrap();
        ranges.iter().any(|range| {
            let [first, last] = [0, 1].map(|at| text(&range[at]).parse::<u32>().unwrap());
            (first..=last).contains(slots.start()) && text(&range[2]).contains(&to_id)
        })
    });
}
