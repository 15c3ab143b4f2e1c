//! The service's settings, from the environment.

use std::{env, net::SocketAddr, num::NonZeroU64, str::FromStr, time::Duration};

use crate::servers::Mode;

pub struct Settings {
    pub listen_address: SocketAddr,
    pub redis_url: String,
    pub redis_mode: Mode,
    pub redis_timeout: Duration,
    pub allow_when_down: bool,
    pub api_rule: String,
    pub report_rule: String,
}

impl Settings {
    pub fn from_env() -> Result<Self, String> {
        let timeout_ms: NonZeroU64 = parse("REDIS_TIMEOUT_MS", "250", "a whole number above 0")?;
        Ok(Self {
            listen_address: SocketAddr::new(
                parse("LISTEN_HOST", "127.0.0.1", "an IP address")?,
                parse("LISTEN_PORT", "8080", "a port number")?,
            ),
            redis_url: text("REDIS_URL", "redis://127.0.0.1:6390"),
            redis_mode: match choice("REDIS_MODE", &["standalone", "cluster", "sentinel"])? {
                "cluster" => Mode::Cluster,
                "sentinel" => Mode::Sentinel {
                    addresses: text("SENTINEL_ADDRESSES", "127.0.0.1:26379"),
                    name: text("SENTINEL_SERVICE", "mymaster"),
                    password: env::var("SENTINEL_PASSWORD").ok(),
                },
                _ => Mode::Standalone,
            },
            redis_timeout: Duration::from_millis(timeout_ms.get()),
            allow_when_down: choice("WHEN_REDIS_DOWN", &["deny", "allow"])? == "allow",
            api_rule: text("API_RULE", "token 10 1/s"),
            report_rule: text("REPORT_RULE", "sliding 2 1m"),
        })
    }
}

fn text(name: &str, default: &str) -> String {
    env::var(name).unwrap_or_else(|_| default.to_owned())
}

fn parse<T: FromStr>(name: &str, default: &str, expected: &str) -> Result<T, String> {
    let parsed = text(name, default).parse();
    parsed.map_err(|_| format!("{name} must be {expected}"))
}

fn choice(name: &str, choices: &[&'static str]) -> Result<&'static str, String> {
    let value = text(name, choices[0]);
    let chosen = choices.iter().copied().find(|choice| *choice == value);
    chosen.ok_or_else(|| format!("{name} must be {}", choices.join(" or ")))
}
