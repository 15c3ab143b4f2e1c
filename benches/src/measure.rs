//! One case on a server of its own, in turns with `INCR` on as many keys.

use std::io::Write;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use harness::{Client, Server, Setup, compile_c, eventually, text};
use redis::{Cmd, Value};

use crate::case::{Case, Host};
use crate::load::{Load, Run};

const ROUNDS: usize = 5;

pub struct Figures {
    /// Server CPU per decision, from the best round.
    pub micros: f64,
    pub incr_micros: f64,
    /// Of a batch, as the client sees it.
    pub p99: Duration,
    pub worst: Duration,
    pub key_bytes: i64,
    pub replicated_bytes: u64,
}

impl Figures {
    pub fn times_incr(&self) -> f64 {
        self.micros / self.incr_micros
    }
}

/// The server has one core. The load and any replica share the other.
pub fn measure(case: &Case) -> Option<Figures> {
    pin(std::process::id(), "1");
    let server = start(case, |setup| setup)?;
    pin(server.pid(), "0");
    let _replica = (case.host == Host::Replicated).then(|| replica_of(&server));
    let mut client = server.client();
    if let Some(preparation) = case.preparation {
        prepare(&server, case, preparation).run(Duration::ZERO);
    }
    let per_key = Case {
        keys: case.keys * case.decisions,
        pipeline: case.pipeline * case.decisions,
        ..case.clone()
    };
    let mut incr = prepare(
        &server,
        &Case {
            pipeline: per_key.pipeline.min(64),
            ..per_key
        },
        "INCR {k}+",
    );
    let mut subject = prepare(&server, case, &case.call);
    incr.run(Duration::from_millis(100));

    let (mut micros, mut incr_micros, mut round_trips) = (f64::MAX, f64::MAX, Vec::new());
    let mut time_incr = |client: &mut Client| {
        for _ in 0..ROUNDS {
            let length = case.length.min(Duration::from_secs(1)) / 2;
            incr_micros = incr_micros.min(cpu_per_call(client, &mut incr, length).0);
        }
    };
    // A pause would leave a gap in a sliding log, so INCR goes before and after.
    time_incr(&mut client);
    subject.run(case.warm_up);
    // However slow the machine, a limit of 3 is spent before denials are timed.
    for _ in 0..3 {
        subject.run_once();
    }
    for _ in 0..(if case.length.as_secs() > 1 { 2 } else { ROUNDS }) {
        let (cpu, run) = checked(&mut client, case, |client| {
            cpu_per_call(client, &mut subject, case.length)
        });
        micros = micros.min(cpu / case.decisions as f64);
        round_trips.extend(run.round_trips);
    }
    let key = case
        .call
        .split(' ')
        .find(|word| word.contains("{k}") || *word == "pool")?;
    let usage = &case.commands(&format!("MEMORY USAGE {key} SAMPLES 0"), 0)[0];
    let key_bytes = text(&client.send(usage)).parse().unwrap_or(0);
    time_incr(&mut client);

    round_trips.sort_unstable();
    Some(Figures {
        micros,
        incr_micros,
        p99: round_trips[round_trips.len() * 99 / 100],
        worst: *round_trips.last()?,
        key_bytes,
        replicated_bytes: replicated_bytes(&server, &mut subject, case.length)
            / case.decisions as u64,
    })
}

/// `None` if the server or the machine lacks what the case calls.
pub fn start(case: &Case, adjust: impl FnOnce(Setup) -> Setup) -> Option<Server> {
    let rules: String = (0..case.rules)
        .map(|n| format!("tier-{n} = token 1000 100/s;"))
        .collect();
    let ours = Setup::with_module().config(&format!("rl.rules {rules:?}"));
    let folder = tempfile::tempdir().expect("a temporary folder");
    let other = |library: &Path| Setup::without_module().config(&format!("loadmodule {library:?}"));
    let setup = match case.host {
        Host::Plain | Host::Replicated => ours,
        Host::Aof => ours.config("appendonly yes\nauto-aof-rewrite-percentage 0"),
        Host::RedisCell => other(std::env::var_os("REDIS_CELL")?.as_ref()),
        Host::Floor => other(&compile_c("benches/floor.c", folder.path())),
    };
    let server = adjust(setup)
        .config("client-output-buffer-limit replica 0 0 0")
        .start();
    let command = case.call.split(' ').next()?;
    (server.client().run(&format!("COMMAND INFO {command}")) != "(nil)").then_some(server)
}

fn replica_of(server: &Server) -> Server {
    let replica = Setup::without_module()
        .config(&format!("replicaof 127.0.0.1 {}", server.port))
        .start();
    eventually("the replica is online", || {
        server
            .client()
            .run("INFO replication")
            .contains("state=online")
    });
    replica
}

fn pin(pid: u32, core: &str) {
    let pinned = Command::new("taskset")
        .args(["-a", "-p", "-c", core, &pid.to_string()])
        .output();
    assert!(
        pinned.is_ok_and(|output| output.status.success()),
        "the benchmark needs taskset and two cores"
    );
}

/// One call for each key, in a shuffled order.
pub fn prepare(server: &Server, case: &Case, call: &str) -> Load {
    let mut client = server.client();
    let script = case
        .script
        .map(|script| text(&client.send(redis::cmd("SCRIPT").arg("LOAD").arg(script))));
    let call = call.replace("{script}", script.as_deref().unwrap_or_default());
    let packed = |key| {
        case.commands(&call, key)
            .iter()
            .flat_map(Cmd::get_packed_command)
            .collect()
    };
    let mut calls: Vec<_> = (0..case.keys).map(packed).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut calls);
    let lines = case
        .commands(&call, 0)
        .iter()
        .map(|command| lines(&client.send(command)))
        .sum();
    Load::new(server.port, &calls, case.pipeline, lines)
}

fn lines(reply: &Value) -> usize {
    match reply {
        Value::Array(items) => 1 + items.iter().map(lines).sum::<usize>(),
        Value::BulkString(_) => 2,
        Value::ServerError(_) => panic!("{}", text(reply)),
        _ => 1,
    }
}

fn cpu_per_call(client: &mut Client, load: &mut Load, length: Duration) -> (f64, Run) {
    let mut seconds =
        || client.info::<f64>("cpu", "used_cpu_user") + client.info::<f64>("cpu", "used_cpu_sys");
    let before = seconds();
    let run = load.run(length);
    ((seconds() - before) * 1e6 / run.calls as f64, run)
}

/// Fails unless the module admitted or denied all that the case says it does.
pub fn checked<T>(client: &mut Client, case: &Case, action: impl FnOnce(&mut Client) -> T) -> T {
    let unwanted = |client: &mut Client| {
        let field = if case.denied {
            "rl_allowed"
        } else {
            "rl_denied"
        };
        (!matches!(case.host, Host::RedisCell | Host::Floor))
            .then(|| client.info::<u64>("rl", field))
    };
    let before = unwanted(client);
    let result = action(client);
    assert_eq!(unwanted(client), before, "{}", case.name);
    assert_eq!(
        client.info::<u64>("stats", "total_error_replies"),
        0,
        "{}",
        case.name
    );
    result
}

fn replicated_bytes(server: &Server, load: &mut Load, length: Duration) -> u64 {
    // Once anyone has asked to replicate, the server counts the bytes of its stream.
    let mut client = server.client();
    let mut asker = TcpStream::connect(("127.0.0.1", server.port)).expect("a connection");
    asker
        .write_all(b"PSYNC ? -1\r\n")
        .expect("the server reads");
    eventually("there is a backlog", || {
        client.info::<u32>("replication", "repl_backlog_active") == 1
    });
    drop(asker);
    let mut offset = || client.info::<u64>("replication", "master_repl_offset");
    let before = offset();
    let calls = load.run(length).calls;
    (offset() - before) / calls
}
