//! Native rate-limit commands for Redis and Valkey. `docs/architecture.md` is the map.

mod command;
mod format;
mod limiter;
mod metrics;
mod rule;
#[allow(unsafe_code)]
mod server;
mod store;

#[cfg(test)]
mod tests;

server::export_module!(command::RateLimits);
