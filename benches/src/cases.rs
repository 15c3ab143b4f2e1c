//! What is measured.

use std::time::Duration;

/// In a call, `{k}` is a key, `{cost}` a number from 1 to 5,000, `{rule}` one of the named rules,
/// and `{script}` the digest of the case's Lua script.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub call: String,
    /// Sent once for each key, first.
    pub preparation: Option<&'static str>,
    pub script: Option<&'static str>,
    pub host: Host,
    pub keys: usize,
    pub key_len: usize,
    pub rules: usize,
    pub pipeline: usize,
    pub denied: bool,
    pub warm_up: Duration,
    pub length: Duration,
    /// In multiples of `INCR`.
    pub target: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Plain,
    Aof,
    Replicated,
    /// With the library that `REDIS_CELL` names in place of this module.
    RedisCell,
    /// With `floor.c` in place of this module.
    Floor,
}

const FIXED: &str = "RL.FIXED {k} 1000 1m";
const SLIDING: &str = "RL.SLIDING {k} 1000 1s";
const TOKEN: &str = "RL.TOKEN {k} 1000 100/s";
const THROTTLE: &str = "CL.THROTTLE {k} 999 100 1";
const DENIAL: f64 = 1.7;
const OTHER: f64 = 2.6;

fn case(name: &str, call: &str) -> Case {
    Case {
        name: name.into(),
        call: call.into(),
        preparation: None,
        script: None,
        host: Host::Plain,
        keys: 10_000,
        key_len: 16,
        rules: 1,
        pipeline: 64,
        denied: false,
        warm_up: Duration::from_millis(100),
        length: Duration::from_millis(300),
        target: None,
    }
}

impl Case {
    fn within(self, target: f64) -> Self {
        let target = Some(target);
        Self { target, ..self }
    }

    fn after(self, call: &'static str) -> Self {
        let preparation = Some(call);
        Self {
            preparation,
            ..self
        }
    }

    fn denied(self) -> Self {
        Self {
            denied: true,
            ..self
        }
        .within(DENIAL)
    }

    /// Warms up until entries expire as fast as they come.
    fn in_steady_state(self, window_ms: u64) -> Self {
        let window = Duration::from_millis(window_ms);
        Self {
            warm_up: self.warm_up + window,
            // Each run covers a whole cycle from one compaction to the next.
            length: self.length.max(window * 3 / 8),
            ..self
        }
    }

    fn varied(&self, how: &str) -> Self {
        let name = format!("{}, {how}", self.name);
        Self {
            name,
            ..self.clone()
        }
    }
}

pub fn all() -> Vec<Case> {
    [
        algorithms(),
        peers(),
        denials(),
        options(),
        takes(),
        logs(),
        surroundings(),
    ]
    .concat()
}

pub fn algorithms() -> Vec<Case> {
    vec![
        case("RL.FIXED", FIXED).within(2.2),
        case("RL.SLIDING", SLIDING)
            .in_steady_state(1000)
            .within(OTHER),
        case("RL.TOKEN", TOKEN).within(2.3),
        case("RL.LEAKY", "RL.LEAKY {k} 1000 100/s").within(2.3),
        case("CL.THROTTLE", THROTTLE).within(2.3),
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
        case("RL.TOKEN SHADOW", "RL.TOKEN {k} 3 1/h SHADOW"),
        case(
            "RL.TOKEN float rate",
            "RL.TOKEN {k} 1000000.0 16.666666666666668",
        ),
        case("RL.TOKEN overridden", TOKEN).after("RL.OVERRIDE {k} 'token 2000 200/s'"),
        case("RL.TOKEN scaled", TOKEN).after("RL.ADAPT {k} LOAD 0.3 FOR 1h"),
        case("RL.TAKEUPTO", "RL.TAKEUPTO {k} {rule} 2"),
        case("RL.CHARGE", "RL.CHARGE {k} {rule} 2"),
        case("RL.REFUND", "RL.REFUND {k} {rule} 2").after(owing),
        case("RL.RESET, no key", "RL.RESET {k}"),
        case("RL.OVERRIDE", "RL.OVERRIDE {k} 'token 200 100/s' FOR 1h"),
        case("RL.ADAPT", "RL.ADAPT {k} LATENCY 250ms 100ms"),
        case("RL.INFO", "RL.INFO {k}").after(owing),
    ]
    .map(|case| case.within(OTHER))
    .into()
}

fn takes() -> Vec<Case> {
    let named = |rules| Case {
        rules,
        ..case(
            &format!("RL.TAKE named, {rules} rules"),
            "RL.TAKE {k} {rule}",
        )
        .within(2.4)
    };
    let several = |how: &str, rules: &[&str], target| {
        let limits = rules.iter().enumerate();
        let limits: String = limits
            .map(|(n, rule)| format!(" {{k}}:{n} {rule} 1"))
            .collect();
        let name = format!("RL.TAKE {how}, {} keys", rules.len());
        Case {
            keys: 10_000 / rules.len(),
            ..case(&name, &format!("RL.TAKE{limits}")).within(target)
        }
    };
    let tiers = [
        "'token 1000 100/s'",
        "'fixed 100000 1d'",
        "'fixed 10000 1m'",
    ];
    let owing = "RL.CHARGE {k} {rule} 900";
    vec![
        case("RL.TAKE inline", "RL.TAKE {k} 'token 1000 100/s'").within(OTHER),
        named(1),
        named(1000),
        named(10_000),
        several("inline", &tiers, 5.5),
        several("named", &["{rule}"; 3], 5.5),
        several("named", &["{rule}"; 64], 2.4 + 63.0 * 1.5),
        case("RL.PEEK inline", "RL.PEEK {k} 'token 1000 100/s'")
            .after(owing)
            .within(DENIAL),
        case("RL.PEEK named", "RL.PEEK {k} {rule}")
            .after(owing)
            .within(DENIAL),
    ]
}

/// Each of 1,000 keys is called about every 2 ms, so most calls add an entry and expire one.
fn logs() -> Vec<Case> {
    let steady = [10, 1000, 10_000].map(|entries| {
        let call = format!("RL.SLIDING {{k}} 1e9 {}ms BUCKETS {entries}", 2 * entries);
        let log = case(&format!("RL.SLIDING, {entries} entries"), &call);
        log.in_steady_state(2 * entries).within(OTHER)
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
    let varied = admitting
        .into_iter()
        .flat_map(vary)
        .map(|case| case.within(OTHER));
    let unpipelined = [algorithms(), peers()]
        .concat()
        .into_iter()
        .map(|base| Case {
            pipeline: 1,
            target: None,
            ..base.varied("unpipelined")
        });
    varied.chain(unpipelined).collect()
}
