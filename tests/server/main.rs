//! The module inside real servers.

mod bad_input;
mod built_in;
mod clock;
mod cluster;
mod cluster_rules;
mod concurrency;
mod deadlines;
mod failover;
mod loading;
mod manual;
mod memory;
mod metrics;
mod persistence;
mod released;
mod replication;
mod resharding;
mod rule_durability;
mod rule_figures;
mod scanning;
mod scripts;
mod stored_rules;
mod tickets;
mod traffic;
mod transcript;
mod unloading;
mod warming;
