//! The module's pure parts, compiled without the server, and the checks that its own tests use.

// Only the server calls some of them.
#![allow(dead_code, unused_imports)]

#[path = "../../src/format/mod.rs"]
mod format;
#[path = "../../src/limiter/mod.rs"]
mod limiter;
#[path = "../../src/rule/mod.rs"]
mod rule;
#[path = "../../src/tests/sim.rs"]
mod sim;
#[path = "../../src/tests/untrusted.rs"]
pub mod untrusted;
