//! The module's pure parts, compiled without the server, and the checks that its own tests use.

// Only the server calls some of them.
#![allow(dead_code, unused_imports)]

#[path = "../../crates/core/src/format/mod.rs"]
mod format;
#[path = "../../crates/core/src/limiter/mod.rs"]
mod limiter;
#[path = "../../crates/core/src/grammar/mod.rs"]
mod grammar;
#[path = "../../crates/core/src/tests/sim.rs"]
mod sim;
#[path = "../../crates/core/src/tests/untrusted.rs"]
pub mod untrusted;
