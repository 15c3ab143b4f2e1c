//! The calls that do the most work, timed one at a time by the server's slow log.

use harness::{Client, Clock, Setup};

const SAMPLES: usize = 25;
const LOG: &str = "'sliding 1e15 1000s'";

/// Each call's name, with its median and worst time in microseconds.
pub fn measure() -> Vec<(&'static str, u64, u64)> {
    let clock = Clock::running();
    let server = Setup::with_module().clock(&clock).start();
    let mut client = server.client();
    let add_entry = |client: &mut Client| {
        clock.step(100);
        micros(client, &format!("RL.TAKE log {LOG} 1e10"))
    };
    client.expect("CONFIG SET slowlog-log-slower-than 0", "OK");
    let triples = |count: usize, rule: &str| {
        (0..count)
            .map(|key| format!(" {count}:{key} {rule} 1"))
            .collect::<String>()
    };
    let logs = format!("RL.TAKE{}", triples(64, "'sliding 10000 10001s'"));
    let filling = (0..22_000).map(|_| {
        clock.step(1001);
        micros(&mut client, &logs)
    });
    let full_logs = filling.collect::<Vec<_>>().split_off(10_000);
    let each = |rule| format!("RL.EACH{}", triples(1000, rule));
    let mut thousand = |rule| {
        let call = |_| {
            clock.step(100);
            micros(&mut client, &each(rule))
        };
        let times = (0..600).map(call).collect();
        client.run(&(0..1000).fold("DEL".to_owned(), |line, key| format!("{line} 1000:{key}")));
        times
    };
    let (buckets, short_logs) = (thousand("'token 1000 1/s'"), thousand("'sliding 1000 10s'"));
    let mut compactions = Vec::new();
    for entry in 0..40_000 {
        let before = client.run("GETRANGE log 17 29");
        let time = add_entry(&mut client);
        // Those bytes hold the log's epoch, which only a compaction moves.
        if entry > 10_000 && client.run("GETRANGE log 17 29") != before {
            compactions.push(time);
        }
    }
    for key in 0..20_000 {
        client.expect(&format!("RL.FIXED {key} 0 1"), "0 ...");
    }
    let take: String = (0..64)
        .map(|key| format!(" k{key} 'fixed 1e9 1mo align tz Europe/Berlin' 1"))
        .collect();
    let mut repeat = |lines: &[&str]| {
        let lines = lines.iter().cycle().take(SAMPLES);
        lines.map(|line| micros(&mut client, line)).collect()
    };
    let samples: [(&str, Vec<u64>); 8] = [
        ("RL.TAKE of 64 logs of 10,000 entries", full_logs),
        ("RL.EACH of 1,000 buckets", buckets),
        ("RL.EACH of 1,000 logs of 100 entries", short_logs),
        ("A take that compacts a log of 10,000 entries", compactions),
        (
            "RL.REFUND of that log's oldest entry",
            repeat(&[&format!("RL.REFUND log {LOG} 1 AGO 999s")]),
        ),
        (
            "RL.OVERRIDE on that log",
            repeat(&[&format!("RL.OVERRIDE log {LOG}"), "RL.OVERRIDE log CLEAR"]),
        ),
        (
            "RL.TAKE of 64 keys with ALIGN TZ",
            repeat(&[&format!("RL.TAKE{take}")]),
        ),
        (
            "RL.TOP 100, with every counter in use",
            repeat(&["RL.TOP 100"]),
        ),
    ];
    let summarise = |(name, mut times): (&'static str, Vec<u64>)| {
        times.sort_unstable();
        (name, times[times.len() / 2], times[times.len() - 1])
    };
    samples.map(summarise).into()
}

fn micros(client: &mut Client, line: &str) -> u64 {
    assert!(!client.run(line).starts_with("ERR"), "{line}");
    let entry = client.run("SLOWLOG GET 1");
    let time = entry.split(' ').nth(2).and_then(|time| time.parse().ok());
    time.expect("a slow log entry")
}
