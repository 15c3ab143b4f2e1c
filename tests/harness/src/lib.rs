//! Real servers on loopback, for tests and benchmarks.
//!
//! `REDIS_SERVER` names the server program (default `redis-server`). `RL_MODULE` names the library
//! (default: a release build of this checkout).

mod client;
mod clock;
mod cluster;
mod paths;
mod server;

use std::time::{Duration, Instant};

pub use client::{Client, command, matches, text};
pub use clock::Clock;
pub use cluster::Cluster;
pub use paths::{compile_c, module, program, root};
pub use server::{Server, Setup};

/// Polls until `condition` holds. The limit is generous, so that a busy machine fails no test.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
