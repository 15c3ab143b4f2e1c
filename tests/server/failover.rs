//! What the replica had is not admitted again after it takes over.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use harness::{Client, Server, Setup, command, eventually, text};

use crate::replication::{caught_up, replica_of};
use crate::tickets::{assert_still_in_flight, put_in_flight};

const LIMIT: i64 = 6000;

/// One unit from a limit of each algorithm, none of which refills during the test.
const TAKE: &str =
    "RL.TAKE f 'fixed 6000 1d' 1 s 'sliding 6000 1d' 1 t 'token 6000 1/d' 1 l 'leaky 6000 1/d' 1";

/// Takes from four connections until each is denied or cut off, while `event` runs once a few
/// hundred calls are in. Returns the number admitted.
fn load(port: u16, event: impl FnOnce()) -> i64 {
    let admitted = AtomicI64::new(0);
    thread::scope(|scope| {
        for _ in 0..4 {
            let (mut client, admitted) = (Client::connect(port, "").unwrap(), &admitted);
            scope.spawn(move || {
                for _ in 0..=LIMIT {
                    match client.try_send(&command(TAKE)) {
                        Ok(reply) if text(&reply).starts_with("1 ") => {
                            admitted.fetch_add(1, SeqCst)
                        }
                        _ => break,
                    };
                }
            });
        }
        eventually("the load is under way", || admitted.load(SeqCst) >= 300);
        event();
    });
    admitted.into_inner()
}

fn admit_the_rest(server: &Server) -> i64 {
    let mut client = server.client();
    (0..=LIMIT)
        .take_while(|_| client.integers(TAKE)[0] == 1)
        .count() as i64
}

#[test]
fn a_coordinated_failover_under_load_loses_nothing() {
    let primary = Server::start();
    let replica = replica_of(&primary, Setup::with_module());
    put_in_flight(&mut primary.client());
    let before = load(primary.port, || primary.client().expect("FAILOVER", "OK"));
    eventually("the replica is promoted", || {
        replica.client().info::<String>("replication", "role") == "master"
    });
    assert_eq!(before + admit_the_rest(&replica), LIMIT);
    assert_still_in_flight(&mut replica.client());
}

#[test]
fn after_a_crash_under_load_the_replica_admits_only_what_it_had_not_seen() {
    let mut primary = Server::start();
    let replica = replica_of(&primary, Setup::with_module());
    primary
        .client()
        .expect("RL.OVERRIDE blocked 'fixed 0 1'", "OK");
    primary
        .client()
        .expect("RL.CHARGE banned 'fixed 1 1d' 1", "1 ...");
    primary
        .client()
        .expect("RL.FIXED banned 1 1d BAN 1d", "0 ...");
    put_in_flight(&mut primary.client());
    load(primary.port, || {
        caught_up(&primary, &replica);
        primary.kill();
    });

    let mut client = replica.client();
    client.expect("REPLICAOF NO ONE", "OK");
    let seen = ["f", "s", "t", "l"].map(|key| {
        let info = client.run(&format!("RL.INFO {key}"));
        info.split(' ').nth(3).unwrap().parse::<i64>().unwrap()
    });
    assert!(seen[0] >= 300);
    assert_eq!(seen, [seen[0]; 4], "each TAKE arrived whole");
    assert_eq!(admit_the_rest(&replica), LIMIT - seen[0]);
    client.expect("RL.FIXED blocked 5 1", "0 0 0 -1 0");
    client.expect("RL.FIXED banned 5 1d", "0 5 0 ...");
    assert_still_in_flight(&mut client);
}
