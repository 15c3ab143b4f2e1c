//! The pure parts, with time as an argument. `tests/` has the same code inside real servers.

mod adapting;
mod allocations;
mod calendar;
mod mixes;
mod model;
mod properties;
mod rules;
mod tickets;
mod timelines;
mod untrusted;
mod values;
mod warming;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
