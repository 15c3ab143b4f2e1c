//! Seeded random calls of every command that writes.

use fastrand::Rng;
use harness::{Client, Clock};

pub const RULES: &str = "rl.rules \"named = sliding 300 20s ban 1s\"";

/// One rule for each algorithm, all with a limit of 3 that takes a minute to come back.
pub const EACH_ALGORITHM: [&str; 4] = ["fixed 3 1m", "sliding 3 1m", "token 3 3/m", "leaky 3 3/m"];

/// Rules that share keys, so that each key has books of several paces and algorithms.
const MIXED: [&str; 9] = [
    "named",
    "fixed 400 1mo align from 2029-10-31 tz +08:00",
    "sliding 2000 30s and sliding 5000 2m buckets 500",
    "token 10 10/s ban 100ms,1s forgive 2s and fixed 300 20s",
    "token 30 20/s warmup 3s and sliding 900 10s",
    "leaky 20 10/s maxwait 1s warmup 2s and fixed 5 1s ban 1s shadow",
    "sliding 3 1s ban 1s shadow",
    "fixed 0 1s",
    "unlimited",
];

const NEED_TICKETS: [&str; 5] = [
    "concurrent 200",
    "concurrent 150 and sliding 3000 1m",
    "concurrent 200 and breaker 3 2s open 200ms probes 2",
    "concurrent 100 and breaker 40% 4s mincalls 5 slow 5s open 100ms",
    "concurrent 20 shadow and breaker 1 1s open 1s shadow",
];

pub struct Traffic {
    rng: Rng,
    is_released: bool,
}

impl Traffic {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            is_released: false,
        }
    }

    /// Only what release 0.1 has.
    pub fn released(seed: u64) -> Self {
        Self {
            is_released: true,
            ..Self::new(seed)
        }
    }

    /// Sends `calls` commands, with the clock mostly moving on and sometimes stepping back.
    pub fn send(&mut self, client: &mut Client, clock: &Clock, calls: usize) {
        for _ in 0..calls {
            clock.step(match self.rng.u32(..400) {
                0 => self.rng.i64(-3000..0),
                _ => self.rng.i64(0..12),
            });
            let line = match self.rng.u32(..10) {
                _ if self.is_released => self.line(),
                0..4 => self.line(),
                4..7 => self.mixed_line(),
                _ => self.ticket_line(),
            };
            let reply = client.run(&line);
            let is_error = reply.starts_with("ERR") || reply.starts_with("WRONGTYPE");
            let is_expected = reply.contains("cannot be refunded") || reply.ends_with(" one");
            assert!(is_expected || !is_error, "{line}: {reply}");
        }
    }

    fn mixed_line(&mut self) -> String {
        let (key, rule) = (self.rng.u32(..3), self.rng.choice(MIXED).unwrap());
        let (limit, units) = (format!("mixed:{key} '{rule}'"), self.rng.u32(..4));
        match self.rng.u32(..200) {
            0 => format!("RL.OVERRIDE {limit}"),
            1..3 => format!("RL.OVERRIDE {limit} FOR 500ms"),
            3..8 => format!("RL.OVERRIDE mixed:{key} CLEAR"),
            8..11 => format!("RL.ADAPT mixed:{key} LOAD 0.5 FOR 1s"),
            11 => format!("RL.BAN mixed:{key} 200ms"),
            12..14 => format!("RL.UNBAN mixed:{key}"),
            14..30 => format!("RL.REFUND {limit} {units} AGO {}ms", self.rng.u32(..900)),
            30..40 => format!("RL.CHARGE {limit} {units}"),
            40..50 => format!("RL.TAKEUPTO {limit} {units}"),
            50..70 => format!("RL.TAKEALL {limit} {units} shared 'sliding 1000 30s' 1"),
            70..100 => format!(
                "RL.EACH {limit} {units} shared 'sliding 1000 30s' 1 mixed:{key} named 1 \
                 shared 'sliding 1000 30s' 2 {limit} 1"
            ),
            _ => format!("RL.TAKE {limit} {units}"),
        }
    }

    /// A ticket's number decides its keys. Its rules may change from call to call.
    fn ticket_line(&mut self) -> String {
        let (ticket, seconds) = (self.rng.u32(..80), self.rng.u32(1..90));
        let verb = match self.rng.u32(..10) {
            0..5 => format!("BEGIN ticket:{ticket} FOR {seconds}s"),
            5..7 => format!("RENEW ticket:{ticket} FOR {seconds}s"),
            _ => {
                let ending = self.rng.choice(["OK", "OK", "FAILED", "CANCELLED"]);
                format!("END ticket:{ticket} AS {}", ending.unwrap())
            }
        };
        format!(
            "RL.{verb} held:{} '{}' 1 mixed:{} '{}' {}",
            ticket % 2,
            self.rng.choice(NEED_TICKETS).unwrap(),
            ticket % 3,
            self.rng.choice(MIXED).unwrap(),
            self.rng.u32(..4)
        )
    }

    fn line(&mut self) -> String {
        let (key, rule) = self.limit();
        let units = self.rng.u32(..4);
        match self.rng.u32(..200) {
            0 => format!("RL.RESET {key}"),
            1 => format!("RL.OVERRIDE {key} '{rule}'"),
            2 => format!(
                "RL.OVERRIDE {key} '{}' FOR {}s",
                self.limit().1,
                self.rng.u32(1..9)
            ),
            3 => format!("RL.OVERRIDE {key} '{rule}' FOR 1h"),
            4..7 => format!("RL.OVERRIDE {key} CLEAR"),
            7..9 => format!("RL.ADAPT {key} LOAD 0.{units} FOR 2s"),
            9..11 => format!("RL.ADAPT {key} LATENCY {units} 1"),
            11..25 => format!(
                "RL.REFUND {key} '{rule}' {units} AGO {}ms",
                self.rng.u32(..3000)
            ),
            25..35 => format!("RL.CHARGE {key} '{rule}' {}", 10u32.pow(units % 3)),
            35..45 => format!("RL.TAKEUPTO {key} '{rule}' {units}"),
            45..55 => format!("CL.THROTTLE cell:{units} 9 5 2"),
            55..75 => format!("RL.TAKE {key} '{rule}' {units} shared 'sliding 1000 30s' 1"),
            _ if rule == "named" => format!("RL.TAKE {key} named"),
            _ => {
                let (algorithm, arguments) = rule.split_once(' ').unwrap();
                format!("RL.{algorithm} {key} {arguments} COST {units}")
            }
        }
    }

    fn limit(&mut self) -> (String, &'static str) {
        let families: [&[&str]; 6] = [
            &[
                "fixed 20 5s",
                "fixed 10 1s ban 2s",
                "fixed 500 1d align tz Asia/Kolkata",
            ],
            &["sliding 5 2s ban 500ms", "sliding 8 3s shadow"],
            &[
                "sliding 5000 1m",
                "sliding 20000 40s",
                "sliding 5000 1m buckets 100",
            ],
            &["token 10 2", "token 20 100/m maxwait 2s", "token 1e12 1/d"],
            &["leaky 10 3", "leaky 5 0.5 maxwait 4s ban 1s"],
            &["named"],
        ];
        let family = self.rng.usize(..families.len());
        (
            format!("key:{family}:{}", self.rng.u32(..2)),
            self.rng.choice(families[family]).unwrap(),
        )
    }
}
