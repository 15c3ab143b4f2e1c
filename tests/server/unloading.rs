//! Unloading and upgrading a running server.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::{fs, thread};

use harness::{Clock, Server, Setup, command, eventually, module, root, text};

use crate::loading::load_with_rules;
use crate::traffic::{EACH_ALGORITHM, Traffic};

fn is_mapped(server: &Server) -> bool {
    fs::read_to_string(format!("/proc/{}/maps", server.pid()))
        .unwrap()
        .contains("libredis_rl")
}

#[test]
fn state_carries_on_through_a_hundred_reloads() {
    let server = Setup::without_module().clock(&Clock::stopped()).start();
    let mut client = server.client();
    for round in 1..=100 {
        load_with_rules(&mut client);
        for rule in EACH_ALGORITHM {
            client.expect(&format!("RL.CHARGE '{rule}' '{rule}' 1"), "1 ...");
            let algorithm = rule.split(' ').next().unwrap();
            client.expect(
                &format!("RL.INFO '{rule}'"),
                &format!("algorithm {algorithm} usage {round} ..."),
            );
        }
        assert!(is_mapped(&server));
        client.expect("MODULE UNLOAD rl", "OK");
        // A library that stayed mapped would be reused, and an upgrade would not take effect.
        assert!(!is_mapped(&server));
    }
    client.expect("RL.FIXED k 1 1", "ERR unknown command...");
}

#[test]
fn a_hundred_reloads_leak_nothing() {
    let clock = Clock::stopped();
    let server = Setup::without_module()
        .clock(&clock)
        .config("latency-tracking no\nslowlog-log-slower-than -1")
        .start();
    let mut client = server.client();
    let mut used_after = |rounds: u64| {
        for _ in 0..rounds {
            load_with_rules(&mut client);
            Traffic::new(4).send(&mut client, &clock, 40);
            client.expect("RL.TAKE k plan 10", "0 ...");
            client.expect("RL.TOP 1", "...");
            client.expect("MODULE UNLOAD rl", "OK");
            client.expect("FLUSHALL", "OK");
        }
        client.info::<i64>("memory", "used_memory")
            - client.info::<i64>("memory", "mem_clients_normal")
    };
    let (before, after) = (used_after(10), used_after(100));
    assert!(
        after - before < 1600,
        "{} bytes in 100 rounds",
        after - before
    );
}

#[test]
fn unloading_is_refused_while_an_acl_names_a_command() {
    for rules in ["+rl.take", "+@all -RL.RESET", "(~a* +cl.throttle)"] {
        let server = Server::start();
        let mut client = server.client();
        client.expect(&format!("ACL SETUSER app {rules}"), "OK");
        client.expect("MODULE UNLOAD rl", "ERR ...");
        assert!(server.log().contains(" ACL user"));
        client.expect("RL.FIXED k 1 1m", "1 ...");
        client.expect("ACL SETUSER app reset +@write", "OK");
        client.expect("MODULE UNLOAD rl", "OK");
        client.expect("ACL LIST", "user app ...");
    }
}

#[test]
fn unloading_is_refused_while_a_connection_points_at_a_command() {
    for lines in [
        &["RL.FIXED k 1 1m"][..],
        &["MULTI", "RL.FIXED k 1 1m", "PING"],
    ] {
        let server = Server::start();
        let (mut admin, mut other) = (server.client(), server.client());
        for line in lines {
            other.run(line);
        }
        admin.expect("MODULE UNLOAD rl", "ERR ...");
        assert!(server.log().contains("CLIENT KILL TYPE normal"));
        other.expect("RESET", "RESET");
        admin.expect("MODULE UNLOAD rl", "OK");
    }
}

#[test]
fn a_shutdown_under_load_is_quiet() {
    let server = Server::start();
    let mut caller = server.client();
    caller.expect("RL.FIXED k 1 1m", "1 ...");
    assert!(
        server
            .client()
            .try_send(&command("SHUTDOWN NOSAVE"))
            .is_err()
    );
    eventually("the server exits", || {
        server.log().contains("ready to exit")
    });
    assert!(!server.log().contains("cannot unload"));
}

#[test]
fn the_documented_upgrade_loses_nothing_under_load() {
    let server = Server::start();
    let mut admin = server.client();
    let page = fs::read_to_string(root().join("docs/operations.md")).unwrap();
    let steps = &page[page.find("\nMULTI\n").unwrap() + 1..page.find("\nEXEC\n").unwrap()];
    let steps = steps.replace("/usr/local/lib/libredis_rl.so", module());
    let mut upgrade = || {
        steps.lines().for_each(|line| drop(admin.run(line)));
        let replies = admin.run("EXEC");
        assert!(
            replies.ends_with("OK") && !replies.contains("ERR"),
            "{replies}"
        );
        admin.expect("CLIENT LIST", "id=...");
    };
    upgrade();

    let acknowledged = AtomicI64::new(0);
    let take = command("RL.TAKE rl:k 'sliding 3000 1d'");
    thread::scope(|scope| {
        let caller = scope.spawn(|| {
            let mut client = server.client();
            while acknowledged.load(SeqCst) < 2000 {
                match client.try_send(&take) {
                    Ok(reply) => {
                        assert!(text(&reply).starts_with("1 3000 "), "{reply:?}");
                        acknowledged.fetch_add(1, SeqCst);
                    }
                    Err(_) => client = server.client(),
                }
            }
        });
        eventually("the load has ended", || {
            upgrade();
            caller.is_finished()
        });
    });
    // A call whose connection was closed may have been counted without being acknowledged.
    let remaining = admin.integers("RL.PEEK rl:k 'sliding 3000 1d' 0")[2];
    assert!(remaining <= 1000, "{remaining}");
    admin.expect("RL.TAKE rl:a login", "1 5 4 ...");
}
