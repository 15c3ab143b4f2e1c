//! Native rate-limit commands for Redis and Valkey. `docs/architecture.md` is the map.

mod command;
#[allow(unsafe_code)]
mod host;
mod keeper;
mod metrics;
mod rules;
mod store;

host::export_module!(command::RateLimits);
