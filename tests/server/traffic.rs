//! Seeded random calls of every command that writes.

use fastrand::Rng;
use harness::{Client, Clock};

pub const RULES: &str = "rl.rules \"named = sliding 300 20s ban 1s\"";

/// One rule for each algorithm, all with a limit of 3 that takes a minute to come back.
pub const EACH_ALGORITHM: [&str; 4] = ["fixed 3 1m", "sliding 3 1m", "token 3 3/m", "leaky 3 3/m"];

pub struct Traffic(Rng);

impl Traffic {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    /// Sends `calls` commands, with the clock mostly moving on and sometimes stepping back.
    pub fn send(&mut self, client: &mut Client, clock: &Clock, calls: usize) {
        for _ in 0..calls {
            clock.step(match self.0.u32(..400) {
                0 => self.0.i64(-3000..0),
                _ => self.0.i64(0..12),
            });
            let line = self.line();
            let reply = client.run(&line);
            let expected_refusal =
                reply.contains("cannot be refunded") || reply.starts_with("WRONGTYPE");
            assert!(
                expected_refusal || !reply.contains("ERR"),
                "{line}: {reply}"
            );
        }
    }

    fn line(&mut self) -> String {
        let (key, rule) = self.limit();
        let units = self.0.u32(..4);
        match self.0.u32(..200) {
            0 => format!("RL.RESET {key}"),
            1 => format!("RL.OVERRIDE {key} '{rule}'"),
            2 => format!(
                "RL.OVERRIDE {key} '{}' FOR {}s",
                self.limit().1,
                self.0.u32(1..9)
            ),
            3 => format!("RL.OVERRIDE {key} '{rule}' FOR 1h"),
            4..7 => format!("RL.OVERRIDE {key} CLEAR"),
            7..9 => format!("RL.ADAPT {key} LOAD 0.{units} FOR 2s"),
            9..11 => format!("RL.ADAPT {key} LATENCY {units} 1"),
            11..25 => format!(
                "RL.REFUND {key} '{rule}' {units} AGO {}ms",
                self.0.u32(..3000)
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
        let family = self.0.usize(..families.len());
        (
            format!("key:{family}:{}", self.0.u32(..2)),
            self.0.choice(families[family]).unwrap(),
        )
    }
}
