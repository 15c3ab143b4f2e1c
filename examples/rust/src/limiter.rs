//! Asks Redis for a decision, and tells an outage from a configuration fault.

use std::{io, time::Duration};

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, ErrorKind, RedisError, RedisResult, RetryMethod};
use redis::{cluster::ClusterClient, cluster_async::ClusterConnection};

pub struct Limit<'a> {
    pub key: String,
    pub rule: &'a str,
}

pub struct Decision {
    pub allowed: bool,
    pub limit: u64,
    pub remaining: u64,
    /// `None` when no wait would help.
    pub wait_ms: Option<u64>,
    pub reset_ms: u64,
}

#[derive(Clone)]
enum Connection {
    Node(ConnectionManager),
    Cluster(ClusterConnection),
}

pub struct Limiter {
    connection: Connection,
    timeout: Duration,
}

impl Limiter {
    pub async fn connect(url: &str, cluster: bool, timeout: Duration) -> RedisResult<Self> {
        let connection = if cluster {
            Connection::Cluster(ClusterClient::new([url])?.get_async_connection().await?)
        } else {
            // Each request tries to reconnect, so no back-off delays the recovery.
            let config = ConnectionManagerConfig::new()
                .set_number_of_retries(0)
                .set_response_timeout(Some(timeout));
            Connection::Node(ConnectionManager::new_with_config(Client::open(url)?, config).await?)
        };
        Ok(Self {
            connection,
            timeout,
        })
    }

    pub async fn take(&self, limits: &[Limit<'_>]) -> RedisResult<Decision> {
        self.decide("RL.TAKE", limits).await
    }

    pub async fn peek(&self, limits: &[Limit<'_>]) -> RedisResult<Decision> {
        self.decide("RL.PEEK", limits).await
    }

    async fn decide(&self, name: &str, limits: &[Limit<'_>]) -> RedisResult<Decision> {
        let mut command = redis::cmd(name);
        for limit in limits {
            command.arg(&limit.key).arg(limit.rule).arg(1);
        }
        let reply = async {
            match self.connection.clone() {
                Connection::Node(mut node) => command.query_async(&mut node).await,
                Connection::Cluster(mut cluster) => command.query_async(&mut cluster).await,
            }
        };
        // One deadline over reconnecting, redirects and the reply.
        let (allowed, limit, remaining, wait_ms, reset_ms, _position): (_, _, _, i64, _, u8) =
            tokio::time::timeout(self.timeout, reply)
                .await
                .map_err(io::Error::from)??;
        Ok(Decision {
            allowed,
            limit,
            remaining,
            wait_ms: wait_ms.try_into().ok(),
            reset_ms,
        })
    }
}

/// Whether Redis is unreachable, slow or not ready. Any other error is a fault.
pub fn is_outage(error: &RedisError) -> bool {
    matches!(error.kind(), ErrorKind::Io | ErrorKind::ClusterConnectionNotFound)
        // LOADING, CLUSTERDOWN, MASTERDOWN and TRYAGAIN.
        || matches!(error.retry_method(), RetryMethod::WaitAndRetry)
}
