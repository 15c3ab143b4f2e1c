//! Sorts errors as the table in docs/clients.md does.

use redis::{ErrorKind, RedisError};

#[derive(PartialEq)]
pub enum Kind {
    Outage,
    Retry,
    Fault,
}

pub fn kind_of(error: &RedisError) -> Kind {
    let detail = error.detail().unwrap_or_default();
    match error.code() {
        // With resending off, the cluster client leaves redirects to its caller.
        Some("LOADING" | "TRYAGAIN" | "READONLY" | "MOVED" | "ASK") => Kind::Retry,
        Some("OOM" | "BUSY" | "NOREPLICAS" | "MISCONF" | "MASTERDOWN" | "CLUSTERDOWN") => {
            Kind::Outage
        }
        Some("ERR") if detail.starts_with("max number of clients") => Kind::Outage,
        _ if error.is_io_error() || error.kind() == ErrorKind::ClusterConnectionNotFound => {
            Kind::Outage
        }
        _ if error.kind() == ErrorKind::MasterNameNotFoundBySentinel => Kind::Outage,
        _ => Kind::Fault,
    }
}
