//! Tickets where a script cannot go: dead processes, many connections, a cluster and `INFO`.

use std::io::Write;
use std::process::{Child, Stdio};

use harness::{Client, Cluster, Server, Setup, command, eventually, text};
use redis::cluster::ClusterClient;

use crate::concurrency::race;

const WORK: &str = "places 'concurrent 1' 1 budget 'fixed 1000 1d'";
const UPSTREAM: &str = "upstream 'breaker 1 1m open 1d' 1";

/// Leaves a live ticket with a lease, and an open breaker. Both last a day.
pub fn put_in_flight(client: &mut Client) {
    client.expect(&format!("RL.BEGIN work FOR 1d {WORK} 800"), "1 ...");
    client.expect(&format!("RL.BEGIN call FOR 1d {UPSTREAM}"), "1 ...");
    client.expect(&format!("RL.END call AS FAILED {UPSTREAM}"), "1");
}

pub fn assert_still_in_flight(client: &mut Client) {
    client.expect(&format!("RL.BEGIN call FOR 1d {UPSTREAM}"), "0 1 0 ...");
    client.expect(&format!("RL.BEGIN next FOR 1d {WORK} 1"), "0 1 0 ...");
    client.expect(&format!("RL.BEGIN work FOR 1d {WORK} 800"), "1 ...");
    client.expect(&format!("RL.END work AS OK {WORK} 300"), "1");
    client.expect("RL.PEEK budget 'fixed 1000 1d' 0", "1 1000 700 ...");
    client.expect(&format!("RL.BEGIN next FOR 1d {WORK} 1"), "1 1 0 ...");
}

#[test]
fn killed_holders_keep_their_places_until_their_leases_lapse() {
    let (server, mut client, clock) = Server::on_stopped_clock();
    let line = |verb, job| format!("RL.{verb} job:{job} FOR 30s exports 'concurrent 3' 1");
    let start = || {
        let mut cli = server.tool("redis-cli");
        let cli = cli.stdin(Stdio::piped()).stdout(Stdio::null());
        cli.spawn().unwrap()
    };
    let mut holders: [Child; 3] = std::array::from_fn(|_| start());
    for verb in ["BEGIN", "RENEW"] {
        for (job, holder) in holders.iter_mut().enumerate() {
            clock.step(5000);
            writeln!(holder.stdin.as_mut().unwrap(), "{}", line(verb, job)).unwrap();
            eventually("the holder has its lease", || {
                client.run(&format!("PTTL job:{job}")) == "30000"
            });
        }
    }
    for holder in &mut holders {
        holder.kill().unwrap();
        holder.wait().unwrap();
    }
    eventually("the server has seen them go", || {
        client.info::<u32>("clients", "connected_clients") == 1
    });

    for (job, until_lapse) in [(3, 20_000), (4, 5000), (5, 5000)] {
        clock.step(until_lapse - 1);
        client.expect(&line("BEGIN", job), "0 3 0 1 ...");
        clock.step(1);
        client.expect(&line("BEGIN", job), "1 3 0 0 ...");
    }
}

#[test]
fn of_fifty_connections_exactly_the_probes_reach_a_failed_upstream() {
    let (server, mut client, clock) = Server::on_stopped_clock();
    let limit = "upstream 'breaker 50% 10s open 5s probes 3' 1";
    let round = |ending: &str| {
        let admitted = race(&server, |client, call| {
            client.integers(&format!("RL.BEGIN {call} FOR 1m {limit}"))[0]
        });
        let ended = race(&server, |client, call| {
            client.integers(&format!("RL.END {call} AS {ending} {limit}"))[0]
        });
        assert_eq!(ended, admitted);
        admitted.iter().sum::<i64>()
    };
    assert_eq!(round("FAILED"), 50);
    for ending in ["FAILED", "FAILED", "OK"] {
        clock.step(4999);
        assert_eq!(round(ending), 0);
        clock.step(1);
        assert_eq!(round(ending), 3);
    }
    client.expect(&format!("RL.PEEK {limit}"), "1 1 1 0 0 0");
    assert_eq!(round("OK"), 50);
}

#[test]
fn a_cluster_takes_two_tickets_for_a_tenant_and_an_upstream_in_another_slot() {
    let cluster = Cluster::start(Setup::with_module());
    // The slots of {b} and {f} are on the first node, and that of {a} on the last.
    let tenant = "{b}:rpm 'sliding 60 1m' 1 {b}:tpm 'sliding 10k 1m' 6000 \
                  {b}:month 'fixed 1e6 1mo align' 6000 {b}:streams 'concurrent 4' 1";
    let upstream = "{a} 'breaker 1 1m open 1h' 1";
    let mut first = cluster[0].client();
    for form in [
        "RL.BEGIN {f} FOR 1m",
        "RL.RENEW {f} FOR 1m",
        "RL.END {f} AS OK",
        "RL.TAKEALL {f} unlimited 1",
        "RL.EACH {f} unlimited 1",
    ] {
        first.expect(&format!("{form} {{b}} 'fixed 5 1m' 1"), "CROSSSLOT ...");
    }
    first.expect("DBSIZE", "0");

    let url = format!("redis://127.0.0.1:{}", cluster[0].port);
    let mut routed = ClusterClient::new([url]).unwrap().get_connection().unwrap();
    let mut succeeds =
        |line: String| text(&command(&line).query(&mut routed).unwrap()).starts_with('1');
    assert!(succeeds(format!("RL.BEGIN {{a}}:1 FOR 1h {upstream}")));
    assert!(succeeds(format!("RL.END {{a}}:1 AS FAILED {upstream}")));

    assert!(succeeds(format!("RL.BEGIN {{b}}:2 FOR 1h {tenant}")));
    assert!(!succeeds(format!("RL.BEGIN {{a}}:2 FOR 1h {upstream}")));
    first.expect("DBSIZE", "5");
    assert!(succeeds(format!("RL.END {{b}}:2 AS CANCELLED {tenant}")));
    first.expect("DBSIZE", "0");
}

#[test]
fn a_ticket_is_counted_once_under_each_of_its_rules() {
    let (_server, mut client, _clock) = Server::on_stopped_clock();
    let rules = "streams = concurrent 1; tokens = sliding 100 1m; trial = fixed 1 1m ban 1h shadow";
    client.expect(&format!("RL.RULE LOAD '{rules}'"), "1");
    let limits = "s streams 1 t tokens 40 r trial 1";
    for (form, reply) in [
        ("BEGIN one FOR 1m", "1 ..."),
        ("BEGIN one FOR 1m", "1 ..."),
        ("BEGIN two FOR 1m", "0 ..."),
        ("RENEW one FOR 1m", "1"),
        ("END one AS OK", "1"),
        ("BEGIN two FOR 1m", "1 ..."),
    ] {
        client.expect(&format!("RL.{form} {limits}"), reply);
    }
    for (field, counts) in [
        ("rl_rule_streams", [2, 1, 0, 0, 2]),
        ("rl_algorithm_concurrent", [2, 1, 0, 0, 2]),
        ("rl_rule_tokens", [2, 0, 0, 0, 80]),
        ("rl_rule_trial", [2, 0, 2, 1, 2]),
    ] {
        let [allowed, denied, shadow, bans, units] = counts;
        assert_eq!(
            client.info::<String>("rl", field),
            format!(
                "allowed={allowed},denied={denied},shadow_denied={shadow},bans={bans},errors=0,\
                 units={units}"
            )
        );
    }
    client.expect("RL.TOP", "r 2 s 1");
}
