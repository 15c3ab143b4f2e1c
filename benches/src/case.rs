//! One row of the benchmark.

use std::time::Duration;

/// In a call, `{k}` is a key, `{cost}` a number from 1 to 5,000, `{lease}` 1,000 more, `{rule}` one of the named rules,
/// and `{script}` the digest of the case's Lua script. A ` ; ` joins commands that count as one call.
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
    /// In one call. The figures are for one of them.
    pub decisions: usize,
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

pub fn case(name: &str, call: &str) -> Case {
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
        decisions: 1,
    }
}

impl Case {
    pub fn deciding(self, decisions: usize) -> Self {
        Self {
            decisions,
            keys: self.keys.div_ceil(decisions),
            pipeline: self.pipeline.div_ceil(decisions),
            ..self
        }
    }

    pub fn after(self, call: &'static str) -> Self {
        let preparation = Some(call);
        Self {
            preparation,
            ..self
        }
    }

    pub fn denied(self) -> Self {
        Self {
            denied: true,
            ..self
        }
    }

    /// Warms up until entries expire as fast as they come.
    pub fn in_steady_state(self, window_ms: u64) -> Self {
        let window = Duration::from_millis(window_ms);
        Self {
            warm_up: self.warm_up + window,
            // Each run covers a whole cycle from one compaction to the next.
            length: self.length.max(window * 3 / 8),
            ..self
        }
    }

    pub fn varied(&self, how: &str) -> Self {
        let name = format!("{}, {how}", self.name);
        Self {
            name,
            ..self.clone()
        }
    }

    /// The commands of one call, on the key with this number.
    pub fn commands(&self, call: &str, key: usize) -> Vec<redis::Cmd> {
        let cost = 1 + key * 7919 % 5000;
        let filled = call
            .replace(
                "{k}",
                &format!("user:{key:0width$}", width = self.key_len - 5),
            )
            .replace("{rule}", &format!("tier-{}", key % self.rules))
            .replace("{cost}", &cost.to_string())
            .replace("{lease}", &(1000 + cost).to_string());
        filled.split(" ; ").map(harness::command).collect()
    }
}
