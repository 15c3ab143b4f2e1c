//! Asks Redis for a decision, and tells an outage from a configuration fault.

use std::{io, time::Duration};

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, Cmd, ErrorKind, RedisError, RedisResult, RetryMethod};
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

type Reply = (bool, u64, u64, i64, u64, u8);

enum Connection {
    Node(ConnectionManager),
    Cluster {
        nodes: ClusterConnection,
        first_node: Box<Client>,
    },
}

impl Connection {
    async fn send(&self, command: &Cmd) -> RedisResult<Reply> {
        match self {
            Self::Node(node) => command.query_async(&mut node.clone()).await,
            Self::Cluster { nodes, first_node } => {
                let reply = command.query_async(&mut nodes.clone()).await;
                // The cluster client reports a refused password as a lost connection.
                if matches!(&reply, Err(error) if error.kind() == ErrorKind::ClusterConnectionNotFound)
                {
                    first_node.get_multiplexed_async_connection().await?;
                }
                reply
            }
        }
    }
}

pub struct Limiter {
    connection: Connection,
    timeout: Duration,
}

impl Limiter {
    pub async fn connect(url: &str, cluster: bool, timeout: Duration) -> RedisResult<Self> {
        let client = Client::open(url)?;
        let connection = if cluster {
            let cluster = ClusterClient::builder([url]).connection_timeout(timeout);
            Connection::Cluster {
                nodes: cluster.build()?.get_async_connection().await?,
                first_node: Box::new(client),
            }
        } else {
            // Each request tries to reconnect, so no back-off delays the recovery.
            let config = ConnectionManagerConfig::new()
                .set_number_of_retries(0)
                .set_connection_timeout(Some(timeout))
                .set_response_timeout(Some(timeout));
            Connection::Node(ConnectionManager::new_with_config(client, config).await?)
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
        // One deadline over reconnecting, redirects and the reply.
        let (allowed, limit, remaining, wait_ms, reset_ms, _position) =
            tokio::time::timeout(self.timeout, self.connection.send(&command))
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
