//! The module inside real servers.

mod bad_input;
mod built_in;
mod clock;
mod cluster;
mod concurrency;
mod deadlines;
mod failover;
mod loading;
mod manual;
mod memory;
mod metrics;
mod persistence;
mod replication;
mod resharding;
mod scripts;
mod traffic;
mod transcript;
mod unloading;
