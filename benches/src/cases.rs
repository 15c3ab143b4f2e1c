//! What is measured.

use std::time::Duration;

use crate::case::{Case, Host, case};

const FIXED: &str = "RL.FIXED {k} 1000 1m";
const SLIDING: &str = "RL.SLIDING {k} 1000 1s";
const TOKEN: &str = "RL.TOKEN {k} 1000 100/s";
const THROTTLE: &str = "CL.THROTTLE {k} 999 100 1";
const THREE_LIMITS: &str = "token 1000 100/s and fixed 100000 1d and fixed 10000 1m";

pub fn all() -> Vec<Case> {
    [
        algorithms(),
        peers(),
        denials(),
        options(),
        takes(),
        books(),
        batches(),
        tickets(),
        logs(),
        surroundings(),
    ]
    .concat()
}

pub fn algorithms() -> Vec<Case> {
    vec![
        case("RL.FIXED", FIXED),
        case("RL.SLIDING", SLIDING).in_steady_state(1000),
        case("RL.TOKEN", TOKEN),
        case("RL.LEAKY", "RL.LEAKY {k} 1000 100/s"),
        case("CL.THROTTLE", THROTTLE),
    ]
}

pub fn peers() -> Vec<Case> {
    let lua = |name, script, arguments| Case {
        script: Some(script),
        ..case(name, &format!("EVALSHA {{script}} 1 {{k}} {arguments}"))
    };
    let floor = |name, call| Case {
        host: Host::Floor,
        ..case(name, call)
    };
    vec![
        floor("API floor of an admission", "FLOOR.ADMIT {k} 1000 1m"),
        floor(
            "API floor of an admission with two options",
            "FLOOR.ADMIT {k} 1e12 1m COST {cost} BAN 15m",
        ),
        floor("API floor of a denial", "FLOOR.DENY {k} 3 1h"),
        case("INCREX", "INCREX {k} UBOUND 1000 EX 60 ENX"),
        Case {
            host: Host::RedisCell,
            ..case("redis-cell", THROTTLE)
        },
        lua(
            "Lua fixed window",
            include_str!("../lua/fixed.lua"),
            "1000 60000",
        ),
        lua(
            "Lua sliding log",
            include_str!("../lua/sliding.lua"),
            "1000 1000",
        )
        .in_steady_state(1000),
        lua(
            "Lua token bucket",
            include_str!("../lua/token.lua"),
            "1000 100",
        ),
        lua(
            "Lua leaky queue",
            include_str!("../lua/leaky.lua"),
            "1000 100",
        ),
    ]
}

fn denials() -> Vec<Case> {
    [
        case("RL.FIXED, denied", "RL.FIXED {k} 3 1h"),
        case("RL.SLIDING, denied", "RL.SLIDING {k} 3 1h"),
        case("RL.TOKEN, denied", "RL.TOKEN {k} 3 1/h"),
        case("RL.LEAKY, denied", "RL.LEAKY {k} 3 1/h"),
        case("CL.THROTTLE, denied", "CL.THROTTLE {k} 2 1 3600"),
        case("RL.SLIDING BAN, denied", "RL.SLIDING {k} 3 1m BAN 15m"),
        case("RL.TAKE inline, denied", "RL.TAKE {k} 'token 3 1/h'"),
        case("RL.TAKE named, denied", "RL.TAKE {k} {rule}").after("RL.CHARGE {k} {rule} 2e8"),
        case("RL.TAKEUPTO, denied", "RL.TAKEUPTO {k} 'token 3 1/h' 10"),
    ]
    .map(Case::denied)
    .into()
}

fn options() -> Vec<Case> {
    let owing = "RL.CHARGE {k} {rule} 1e7";
    [
        case("RL.FIXED ALIGN", "RL.FIXED {k} 1000 1h ALIGN"),
        case(
            "RL.FIXED ALIGN TZ",
            "RL.FIXED {k} 100000 1mo ALIGN TZ America/New_York",
        ),
        case(
            "RL.FIXED COST BAN",
            "RL.FIXED {k} 1e12 1m COST {cost} BAN 15m",
        ),
        case("RL.SLIDING COST", "RL.SLIDING {k} 1e9 1s COST {cost}").in_steady_state(1000),
        case("RL.SLIDING BUCKETS", "RL.SLIDING {k} 1000000 1m BUCKETS 60"),
        case("RL.TOKEN COST", "RL.TOKEN {k} 1e12 1000/s COST {cost}"),
        case("RL.TOKEN MAXWAIT", "RL.TOKEN {k} 1 20/s MAXWAIT 1h"),
        case("RL.TOKEN SHADOW", "RL.TOKEN {k} 1000 100/s SHADOW"),
        case(
            "RL.TOKEN float rate",
            "RL.TOKEN {k} 1000000.0 16.666666666666668",
        ),
        case("RL.TOKEN overridden", TOKEN).after("RL.OVERRIDE {k} 'token 2000 200/s'"),
        case("RL.TOKEN scaled", TOKEN).after("RL.ADAPT {k} LOAD 0.3 FOR 1h"),
        case("RL.TOKEN WARMUP", "RL.TOKEN {k} 1e6 100/s WARMUP 1h"),
        case(
            "RL.TOKEN, 5,000 capacities",
            "RL.TOKEN {k} {cost}0000 100/s",
        ),
        case("RL.TAKE named, scaled rule", "RL.TAKE {k} {rule}")
            .after("RL.RULE SCALE {rule} 90 FOR 1h"),
        case("RL.TAKEUPTO", "RL.TAKEUPTO {k} {rule} 2"),
        case("RL.CHARGE", "RL.CHARGE {k} {rule} 2"),
        case("RL.REFUND", "RL.REFUND {k} {rule} 2").after(owing),
        case("RL.RESET, no key", "RL.RESET {k}"),
        case("RL.OVERRIDE", "RL.OVERRIDE {k} 'token 200 100/s' FOR 1h"),
        case("RL.ADAPT", "RL.ADAPT {k} LATENCY 250ms 100ms"),
        case("RL.INFO", "RL.INFO {k}").after(owing),
    ]
    .into()
}

fn takes() -> Vec<Case> {
    let named = |rules| Case {
        rules,
        ..case(
            &format!("RL.TAKE named, {rules} rules"),
            "RL.TAKE {k} {rule}",
        )
    };
    let several = |how: &str, rules: &[&str]| {
        let limits = rules.iter().enumerate();
        let limits: String = limits
            .map(|(n, rule)| format!(" {{k}}:{n} {rule} 1"))
            .collect();
        let name = format!("RL.TAKE {how}, {} keys", rules.len());
        Case {
            keys: 10_000 / rules.len(),
            ..case(&name, &format!("RL.TAKE{limits}"))
        }
    };
    let tiers = [
        "'token 1000 100/s'",
        "'fixed 100000 1d'",
        "'fixed 10000 1m'",
    ];
    let owing = "RL.CHARGE {k} {rule} 900";
    vec![
        case("RL.TAKE inline", "RL.TAKE {k} 'token 1000 100/s'"),
        named(1),
        named(1000),
        named(10_000),
        several("inline", &tiers),
        several("named", &["{rule}"; 3]),
        several("named", &["{rule}"; 64]),
        case("RL.PEEK inline", "RL.PEEK {k} 'token 1000 100/s'").after(owing),
        case("RL.PEEK named", "RL.PEEK {k} {rule}").after(owing),
    ]
}

fn books() -> Vec<Case> {
    let joined = |name, rule: &str| case(name, &format!("RL.TAKE {{k}} '{rule}'"));
    vec![
        joined("Three limits in one rule", THREE_LIMITS),
        joined(
            "Three limits in one rule, denied",
            "token 1000 100/s and fixed 3 1d and fixed 10000 1m",
        )
        .denied(),
        joined(
            "Two logs in one rule",
            "sliding 1000 1s and sliding 1e6 1h buckets 60",
        )
        .in_steady_state(1000),
        case("RL.TOKEN, four books", TOKEN)
            .after("RL.TAKE {k} 'token 9999 1/s and fixed 1e6 1d and fixed 1e7 1mo align'"),
    ]
}

fn batches() -> Vec<Case> {
    let each = |count: usize, how: &str, key: fn(usize) -> String, rule: &str| {
        let triples: String = (0..count)
            .map(|n| format!(" {} {rule} 1", key(n)))
            .collect();
        case(
            &format!("RL.EACH of {count}{how}"),
            &format!("RL.EACH{triples}"),
        )
        .deciding(count)
    };
    let distinct = |n| format!("{{k}}:{n}");
    vec![
        each(32, "", distinct, "{rule}"),
        each(32, ", inline", distinct, "'token 1000 100/s'"),
        each(32, ", one key", |_| "{k}".into(), "'token 1e9 100/s'"),
        each(4, "", distinct, "{rule}"),
        each(1000, "", distinct, "{rule}"),
    ]
}

fn tickets() -> Vec<Case> {
    let pair = |name: &str, key: &str, rule: &str, length: &str| {
        let limit = format!("{key} '{rule}'");
        case(
            &format!("BEGIN and END, {name}"),
            &format!("RL.BEGIN t FOR {length} {limit} 2 ; RL.END t AS OK {limit} 1"),
        )
    };
    // The holders' leases end in up to 5,000 different seconds, and each new one among them.
    let holders = |keys: usize| {
        let ours = pair(
            &format!("{keys} holders"),
            "pool",
            "concurrent 1e6",
            "{lease}",
        );
        let lua = Case {
            script: Some(include_str!("../lua/semaphore.lua")),
            ..case(
                &format!("Lua semaphore, {keys} holders"),
                "EVALSHA {script} 1 pool begin t 1000000 {lease} ; EVALSHA {script} 1 pool end t",
            )
        };
        [
            ours.after("RL.BEGIN {k} FOR {lease} pool 'concurrent 1e6' 1"),
            lua.after("EVALSHA {script} 1 pool begin {k} 1000000 {lease}"),
        ]
        .map(|case| Case { keys, ..case })
    };
    let others = [
        pair("concurrent", "{k}", "concurrent 10", "30s"),
        pair("token", "{k}", "token 1000 100/s", "30s"),
        pair("breaker", "{k}", "breaker 50% 10s", "30s"),
    ];
    holders(10)
        .into_iter()
        .chain(holders(10_000))
        .chain(others)
        .collect()
}

/// Each of 1,000 keys is called about every 2 ms, so most calls add an entry and expire one.
fn logs() -> Vec<Case> {
    let steady = [10, 1000, 10_000].map(|entries| {
        let call = format!("RL.SLIDING {{k}} 1e9 {}ms BUCKETS {entries}", 2 * entries);
        let log = case(&format!("RL.SLIDING, {entries} entries"), &call);
        log.in_steady_state(2 * entries)
    });
    let full = Case {
        warm_up: Duration::from_secs(20),
        ..case(
            "RL.SLIDING, 10000 entries, denied",
            "RL.SLIDING {k} 10000 1h",
        )
        .denied()
    };
    let logs = steady.into_iter().chain([full]);
    logs.map(|log| Case { keys: 1000, ..log }).collect()
}

fn surroundings() -> Vec<Case> {
    let admitting = [
        case("RL.FIXED", "RL.FIXED {k} 100000000 1m"),
        case("RL.SLIDING", "RL.SLIDING {k} 1e9 1m BUCKETS 600"),
        case("RL.TOKEN", "RL.TOKEN {k} 100000000 1/m"),
    ];
    let vary = |base: Case| {
        [
            Case {
                keys: 1,
                ..base.varied("one hot key")
            },
            Case {
                keys: 1_000_000,
                length: Duration::from_secs(1),
                ..base.varied("a million keys")
            },
            Case {
                key_len: 200,
                ..base.varied("200-byte keys")
            },
            Case {
                host: Host::Aof,
                ..base.varied("AOF")
            },
            Case {
                host: Host::Replicated,
                ..base.varied("replica")
            },
        ]
    };
    let varied = admitting.into_iter().flat_map(vary);
    let unpipelined = [algorithms(), peers()]
        .concat()
        .into_iter()
        .map(|base| Case {
            pipeline: 1,
            ..base.varied("unpipelined")
        });
    varied.chain(unpipelined).collect()
}
