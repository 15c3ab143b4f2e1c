//! Loading, and living beside other modules.

use harness::{Client, Server, Setup, compile_c, module};

fn load_with_rules(client: &mut Client) {
    let rules = "named = sliding 300 20s; plan = fixed 9 1mo align tz America/Lima";
    client.expect(
        &format!("MODULE LOADEX '{}' CONFIG rl.rules '{rules}'", module()),
        "OK",
    );
}

#[test]
fn a_second_load_is_refused_and_leaves_the_first_alone() {
    let server = Setup::with_module()
        .config("rl.rules \"api = fixed 2 1d\"")
        .start();
    let mut client = server.client();
    client.expect(&format!("MODULE LOAD '{}'", module()), "ERR ...");
    client.expect("RL.TAKE k api", "1 2 1 ...");
    client.expect("RL.TAKE k api", "1 2 0 ...");
}

#[test]
fn bad_rules_or_arguments_refuse_the_load_by_name() {
    let log = Setup::with_module()
        .config("rl.rules \"api = fixed ten 1m\"")
        .try_start()
        .err()
        .unwrap();
    assert!(log.contains("rule 'api': invalid limit 'ten'"), "{log}");

    let server = Setup::without_module().start();
    let mut client = server.client();
    client.expect(
        &format!("MODULE LOADEX '{}' CONFIG rl.rules oops", module()),
        "ERR ...",
    );
    client.expect(&format!("MODULE LOAD '{}' rules", module()), "ERR ...");
    assert!(server.log().contains("takes no arguments"));
    client.expect("CONFIG GET rl.*", "");
    load_with_rules(&mut client);
    client.expect("RL.TAKE k plan", "1 9 8 ...");
}

/// `redis.conf` warns of this, and can stop if a server ever shows a module every line.
#[test]
fn of_repeated_rules_lines_the_server_passes_on_only_the_last() {
    let lines = "rl.rules \"a = nonsense\"\nrl.rules \"b = fixed 2 1m\"";
    let server = Setup::with_module().config(lines).start();
    server.client().expect("RL.RULES", "b fixed 2 1m");
}

#[test]
fn renaming_a_command_that_writes_replicate_as_refuses_the_load() {
    for name in ["SET", "SETRANGE", "PEXPIREAT", "DEL"] {
        let log = Setup::with_module()
            .config(&format!("rename-command {name} hidden"))
            .try_start()
            .err()
            .unwrap();
        assert!(
            log.contains(&format!("\"{name}\", which rename-command has hidden")),
            "{log}"
        );
    }
    let server = Setup::with_module()
        .config("rename-command FLUSHALL \"\"\nrename-command CONFIG \"\"")
        .start();
    server.client().expect("RL.FIXED k 1 1m", "1 1 0 0 60000");
}

/// A server whose `loadmodule` lines are the neighbour's and `ours`, in each order.
fn in_both_orders(ours: &str) -> [Result<Server, String>; 2] {
    let folder = tempfile::tempdir().unwrap();
    let neighbour = compile_c("tests/harness/c/neighbour.c", folder.path());
    let theirs = format!("loadmodule {neighbour:?}");
    [[ours, &theirs], [&theirs, ours]].map(|lines| {
        Setup::without_module()
            .config(&lines.join("\n"))
            .try_start()
    })
}

#[test]
fn a_module_that_has_cl_throttle_stops_the_server_in_both_orders() {
    let [ours_first, theirs_first] = in_both_orders(&format!("loadmodule {:?}", module()));
    assert!(ours_first.is_err());
    let log = theirs_first.err().unwrap();
    assert!(log.contains("with the argument no-cl-throttle"), "{log}");
}

#[test]
fn without_cl_throttle_it_loads_in_both_orders_beside_a_module_that_calls_back_in() {
    for server in in_both_orders(&format!("loadmodule {:?} no-cl-throttle", module())) {
        let server = server.unwrap();
        let mut client = server.client();
        client.expect("CL.THROTTLE k 1 1 1", "neighbour");
        client.expect("RL.FIXED k 10 60", "1 10 9 ...");
        client.expect("RL.FIXED k 10 60", "1 10 8 ...");
    }
}

#[test]
fn a_load_that_fails_on_an_unknown_setting_leaves_nothing_behind() {
    let server = Setup::without_module().start();
    let mut client = server.client();
    let load = format!("MODULE LOADEX '{}' CONFIG rl.rulez oops", module());
    client.expect(&load, "ERR ...");
    client.expect("RL.FIXED k 1 1m", "ERR unknown command...");
    client.expect(&format!("MODULE LOAD '{}'", module()), "OK");
    client.expect("RL.FIXED k 1 1m", "1 ...");
}

#[test]
fn a_panic_is_an_error_reply_and_a_log_line() {
    let folder = tempfile::tempdir().unwrap();
    let loader = compile_c("tests/harness/c/no_maps.c", folder.path());
    let server = Setup::without_module()
        .config(&format!("loadmodule {loader:?} {:?}", module()))
        .start();
    let mut client = server.client();
    client.expect("RL.FIXED k 2 1d", "1 2 1 ...");
    client.expect("RL.INFO k", "ERR internal error in the rl module...");
    let log = server.log();
    assert!(
        log.contains("<rl> internal error: the server lacks"),
        "{log}"
    );
    client.expect("RL.FIXED k 2 1d", "1 2 0 ...");
}

#[test]
#[ignore = "needs REDIS_SERVER to be older than 7.0; make test-servers runs it"]
fn an_old_server_refuses_the_load_with_a_reason() {
    let mut server = std::process::Command::new("timeout");
    server.arg("20").arg(harness::program("redis-server"));
    let folder = tempfile::tempdir().unwrap();
    let arguments = [
        "--port",
        "0",
        "--unixsocket",
        "socket",
        "--loadmodule",
        module(),
    ];
    let output = server
        .args(arguments)
        .current_dir(&folder)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("needs Redis 7.0 or later"));
}
