//! Any arguments and any stored bytes give an error or a valid decision.

use fastrand::Rng;
use harness::{Client, Server, command, text};
use redis::{Cmd, Value};

use crate::traffic::{RULES, Traffic};

/// A valid call of every command that takes a key.
const CALLS: [&str; 23] = [
    "RL.FIXED k 5 1d ALIGN TZ Asia/Tokyo COST 2 BAN 1s",
    "RL.SLIDING k 5000 1m BUCKETS 10 SHADOW",
    "RL.SLIDING k 5 1m COST 2",
    "RL.TOKEN k 5 3/s MAXWAIT 1s COST 2",
    "RL.LEAKY k 5 0.5 BAN 1m",
    "RL.TAKE k named 1 j 'token 5 1' 2",
    "RL.PEEK k 'sliding 5 1m' 3",
    "RL.TAKEUPTO k 'token 9 1' 4",
    "RL.CHARGE k 'sliding 5 1m' 9",
    "RL.REFUND k 'sliding 5 1m' 2 AGO 1s",
    "RL.RESET k",
    "RL.OVERRIDE k 'leaky 5 1' FOR 1s",
    "RL.ADAPT k LATENCY 2 1 FOR 1s",
    "RL.ADAPT k LOAD 0.5",
    "RL.INFO k",
    "CL.THROTTLE k 5 10 60 1",
    "RL.FIXED k 5 1mo ALIGN FROM 2029-10-31 BAN 1s,1m FORGIVE 1h",
    "RL.TOKEN k 9 3/s WARMUP 10s",
    "RL.PEEK k 'concurrent 5 and breaker 2 10s'",
    "RL.TAKEALL k 'token 5 1 and sliding 9 1m' 1 j named 2",
    "RL.EACH k named 1 j 'token 5 1' 2 k 'sliding 5 1m' 1",
    "RL.BAN k 1s",
    "RL.UNBAN k",
];

/// With `k` as the ticket, and then as one of its limits.
const TICKET_CALLS: [&str; 6] = [
    "RL.BEGIN k FOR 1s held:0 'concurrent 5' 1 mixed:0 named 2",
    "RL.RENEW k FOR 1s held:0 'concurrent 5' 1 mixed:0 named 2",
    "RL.END k AS OK held:0 'concurrent 5' 1 mixed:0 named 1",
    "RL.BEGIN t FOR 1s k 'concurrent 5 and breaker 1 1s and sliding 9 1m' 2",
    "RL.RENEW t FOR 1s k 'concurrent 5 and breaker 1 1s and sliding 9 1m' 2",
    "RL.END t AS FAILED k 'concurrent 5 and breaker 1 1s and sliding 9 1m' 3",
];

fn any_call(rng: &mut Rng) -> &'static str {
    rng.choice([&CALLS[..], &TICKET_CALLS].concat()).unwrap()
}

const ODD_WORDS: [&[u8]; 24] = [
    b"",
    b" ",
    b"0",
    b"-1",
    b"1e15",
    b"1e16",
    b"1e-400",
    b"1e99999999999999999999",
    b"nan",
    b"inf",
    b"18446744073709551616",
    b"3653d",
    b"1ms",
    b"10y",
    b"1e15/1ms",
    b"1/3653d",
    b"%s%n%x",
    b"\0",
    b"a\r\n+OK",
    b"\xff",
    "\u{100}".as_bytes(),
    b"COST",
    b"unlimited",
    b"fixed 1e15 1ms",
];

#[track_caller]
fn assert_error_or_decision(call: &Cmd, reply: &Value) {
    let shown = || {
        format!(
            "{}: {}",
            call.get_packed_command().escape_ascii(),
            text(reply)
        )
    };
    match reply {
        Value::ServerError(error) => {
            assert!(["ERR", "WRONGTYPE"].contains(&error.code()), "{}", shown());
            let message = text(reply);
            assert!(
                message.len() < 1000 && message.is_ascii() && !message.contains("internal"),
                "{}",
                shown()
            );
        }
        Value::Array(fields) if matches!(fields[0], Value::Int(_)) => {
            let [allowed, limit, remaining, wait, reset, ..] =
                redis::from_redis_value::<Vec<i64>>(reply).unwrap()[..]
            else {
                panic!("{}", shown());
            };
            let valid =
                allowed >= 0 && (0..=limit).contains(&remaining) && wait >= -1 && reset >= 0;
            assert!(valid && wait.max(reset) < 1 << 53, "{}", shown());
        }
        _ => {}
    }
}

fn assert_ttl_or_permanent_override(client: &mut Client, key: &[u8]) {
    if client.send(redis::cmd("PTTL").arg(key)) == Value::Int(-1) {
        let info = text(&client.send(redis::cmd("RL.INFO").arg(key)));
        assert!(
            info.contains("permanent_override") && !info.contains("permanent_override (nil)"),
            "{info}"
        );
    }
}

fn words(line: &str) -> Vec<Vec<u8>> {
    let call = command(line);
    let bytes = |arg| match arg {
        redis::Arg::Simple(bytes) => Vec::from(bytes),
        redis::Arg::Cursor => unreachable!(),
    };
    call.args_iter().map(bytes).collect()
}

#[test]
fn any_arguments() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    client.expect(&format!("CONFIG SET {RULES}"), "OK");
    let mut rng = Rng::with_seed(5);
    for _ in 0..12_000 {
        clock.step(rng.i64(0..100));
        let mut words = words(any_call(&mut rng));
        for _ in 0..rng.u32(0..3) {
            let (at, odd) = (
                rng.usize(1..words.len()),
                rng.choice(ODD_WORDS).unwrap().to_vec(),
            );
            match rng.u32(..8) {
                0 if words.len() > 2 => drop(words.remove(at)),
                1 => words.push(odd),
                2 => words[at] = odd.repeat(2000),
                _ => words[at] = odd,
            }
        }
        let value = |client: &mut Client| client.send(redis::cmd("GET").arg(&words[1]));
        let before = value(&mut client);
        let call = Cmd::new().arg(&words).clone();
        let reply = client.send(&call);
        assert_error_or_decision(&call, &reply);
        if matches!(reply, Value::ServerError(_)) {
            assert_eq!(value(&mut client), before);
        }
        assert_ttl_or_permanent_override(&mut client, &words[1]);
        if rng.u32(..6) == 0 {
            client.expect("FLUSHALL", "OK");
        }
    }
}

#[test]
fn any_stored_bytes() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    client.expect(&format!("CONFIG SET {RULES}"), "OK");
    let (mut traffic, mut values) = (Traffic::new(6), Vec::new());
    for _ in 0..10 {
        traffic.send(&mut client, &clock, 100);
        values.extend(client.snapshot().into_values().map(|(value, _)| value));
    }
    let (mut rng, mut decided) = (Rng::with_seed(7), 0);
    for _ in 0..12_000 {
        let mut value = rng.choice(&values).unwrap().clone();
        for _ in 0..rng.u32(1..3) {
            let at = rng.usize(..value.len());
            match rng.u32(..10) {
                0 => value.truncate(at + 1),
                1 => value.push(0),
                2 => value[at..].fill(0xff),
                _ => value[at] = rng.u8(..),
            }
        }
        client.send(redis::cmd("SET").arg("k").arg(&value));
        let call = command(any_call(&mut rng));
        let reply = client.send(&call);
        assert_error_or_decision(&call, &reply);
        if client.send(&command("GET k")) != Value::BulkString(value) {
            assert!(!matches!(reply, Value::ServerError(_)));
            assert_ttl_or_permanent_override(&mut client, b"k");
            decided += 1;
        }
    }
    assert!(
        decided > 500,
        "only {decided} damaged values were written to"
    );
}

#[test]
fn other_types_are_refused_and_left_alone() {
    let server = Server::start();
    let mut client = server.client();
    client.expect(&format!("CONFIG SET {RULES}"), "OK");
    let many = "a b c d e f g h i j k l m n o p q r s t";
    for make in [
        "SET k 42".to_owned(),
        "SET k ''".into(),
        "SET k 1893456000000000000".into(),
        "SET k 9000000000000000000 EX 100".into(),
        format!("SET k '{many}'"),
        format!("RPUSH k {many}"),
        format!("SADD k {many}"),
        "HSET k a 1".into(),
        "ZADD k 1 a".into(),
        "XADD k * a 1".into(),
        "ARSET k 0 a".into(),
    ] {
        client.expect("FLUSHALL", "OK");
        if client.run(&make).starts_with("ERR unknown command") {
            continue;
        }
        let state = |client: &mut Client| {
            ["DUMP k", "PEXPIRETIME k", "DBSIZE"].map(|line| client.send(&command(line)))
        };
        let before = state(&mut client);
        for line in CALLS.iter().chain(&TICKET_CALLS[..4]) {
            client.expect(line, "WRONGTYPE key 'k' holds a ...");
        }
        assert_eq!(state(&mut client), before, "{make}");
    }
}

#[test]
fn keys_are_bytes() {
    let server = Server::start();
    let mut client = server.client();
    let keys: [&[u8]; 6] = [b"", b"\xff", b"\xfe", b"a\0b", b"a\0c", &[b'k'; 100_000]];
    for expected in ["1 1 0", "0 1 0"] {
        for key in keys {
            assert!(
                text(&client.send(redis::cmd("RL.FIXED").arg(key).arg(1).arg("1d")))
                    .starts_with(expected)
            );
        }
    }
    client.expect("DBSIZE", "6");
}

#[test]
fn each_decides_up_to_a_thousand_triples_as_single_takes_would() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    let mut rng = Rng::with_seed(8);
    let rules = [
        "fixed 30 1m ban 1s",
        "sliding 500 1m",
        "token 40 1 and sliding 900 1h",
        "leaky 50 1 maxwait 30s",
        "sliding 5 1m shadow",
    ];
    for _ in 0..3 {
        let triple = |_| {
            let key = rng.usize(..20);
            format!("{key} '{}' {}", rules[key % rules.len()], rng.u32(..3))
        };
        let triples: Vec<_> = (0..1000).map(triple).collect();
        let (each, before) = (|rest| format!("RL.EACH {rest}"), client.snapshot());
        client.expect(
            &each(triples.join(" ") + " one unlimited 1"),
            "ERR too many keys: 1001 given, and at most 1000 allowed",
        );
        client.expect(
            &each(triples[1..].join(" ") + " 0 'token 5 1' 1"),
            "WRONGTYPE key '0' holds a fixed limiter...",
        );
        assert_eq!(client.snapshot(), before);

        let together = client.integers(&each(triples.join(" ")));
        client.expect("SELECT 1", "OK");
        let take = |triple| client.integers(&format!("RL.TAKE {triple}"))[..5].to_vec();
        assert_eq!(together, triples.iter().flat_map(take).collect::<Vec<_>>());
        client.expect("SELECT 0", "OK");
        clock.step(20_000);
    }
}

#[test]
fn a_take_has_at_most_64_keys() {
    let server = Server::start();
    let mut client = server.client();
    let take = |keys: u32| {
        (0..keys).fold("RL.TAKE".to_owned(), |line, key| {
            format!("{line} {key} 'fixed {} 1m' 1", 100 - key)
        })
    };
    client.expect(
        &take(65),
        "ERR too many keys: 65 given, and at most 64 allowed",
    );
    for form in ["TAKEALL", "BEGIN t FOR 1m"] {
        client.expect(&take(65).replace("TAKE", form), "ERR too many keys: 65 ...");
    }
    client.expect("DBSIZE", "0");
    client.expect(&take(64), "1 37 36 0 60000 63");
    client.expect("DBSIZE", "64");
}
