//! `MODULE UNLOAD` is refused, and upgrades go by failover or by restart.

use harness::{Client, Server, Setup, command, eventually, module, text};

use crate::replication::{caught_up, replica_of};

#[test]
fn an_unload_is_refused_and_the_module_carries_on() {
    let server = Server::start();
    let mut client = server.client();
    client.expect("MODULE UNLOAD rl", "ERR ...");
    assert!(server.log().contains("upgrade by failover or by restart"));
    client.expect("RL.FIXED k 1 1m", "1 ...");
}

#[test]
fn an_unload_is_refused_in_the_same_breath_as_the_load() {
    let server = Setup::without_module().start();
    let mut client = server.client();
    client.expect("MULTI", "OK");
    client.expect(&format!("MODULE LOAD '{}'", module()), "QUEUED");
    client.expect("MODULE UNLOAD rl", "QUEUED");
    assert!(text(&client.send(&command("EXEC"))).starts_with("OK ERR "));
    client.expect("RL.FIXED k 1 1m", "1 ...");
}

#[test]
fn a_shutdown_is_quiet() {
    let mut server = Server::start();
    let mut caller = server.client();
    caller.expect("RL.FIXED k 1 1m", "1 ...");
    assert!(server.shut_down("NOSAVE"));
    let log = server.log();
    assert!(!log.contains("cannot unload") && !log.contains("OnUnload"));
}

fn spend(client: &mut Client) {
    client.expect("RL.RULE SET plan 'fixed 10 1d'", "1");
    client.expect("RL.TAKE k plan 4", "1 10 6 ...");
}

fn expect_what_was_spent(client: &mut Client) {
    client.expect("RL.PEEK k plan 0", "1 10 6 ...");
}

#[test]
fn an_upgrade_by_restart_loses_nothing() {
    let mut server = Server::start();
    spend(&mut server.client());
    assert!(server.shut_down("SAVE"));
    server.restart(None);
    expect_what_was_spent(&mut server.client());
}

#[test]
fn an_upgrade_by_failover_loses_nothing() {
    let following = |primary: &Server| {
        Setup::with_module().config(&format!("replicaof 127.0.0.1 {}", primary.port))
    };
    let mut first = Server::start();
    let mut second = replica_of(&first, Setup::with_module());
    spend(&mut first.client());

    second.restart(Some(following(&first)));
    caught_up(&first, &second);
    first.client().expect("FAILOVER", "OK");
    eventually("the replica is promoted", || {
        second.client().info::<String>("replication", "role") == "master"
    });
    expect_what_was_spent(&mut second.client());

    first.restart(Some(following(&second)));
    caught_up(&second, &first);
    expect_what_was_spent(&mut first.client());
}
