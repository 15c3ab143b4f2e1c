//! Opens a link to one server, a cluster, or the primary that Sentinel names.

use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::sentinel::{Sentinel, SentinelNodeConnectionInfo};
use redis::{AsyncConnectionConfig, Client, Cmd, ConnectionInfo, FromRedisValue};
use redis::{ErrorKind, IntoConnectionInfo, RedisConnectionInfo, RedisResult};
use redis::{cluster::ClusterClient, cluster_async::ClusterConnection};
use tokio::sync::Mutex;

pub enum Mode {
    Standalone,
    Cluster,
    Sentinel {
        /// `host:port`, with commas between them.
        addresses: String,
        name: String,
        password: Option<String>,
    },
}

#[derive(Clone)]
pub enum Link {
    Node(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl Link {
    pub async fn send<T: FromRedisValue>(mut self, command: &Cmd) -> RedisResult<T> {
        match &mut self {
            Self::Node(node) => command.query_async(node).await,
            Self::Cluster(cluster) => command.query_async(cluster).await,
        }
    }

    /// The cluster client finds and mends its own closed connections.
    pub async fn is_closed(&self) -> bool {
        let Self::Node(mut node) = self.clone() else {
            return false;
        };
        let pong = redis::cmd("PING").exec_async(&mut node).await;
        pong.is_err_and(|error| error.is_connection_dropped())
    }
}

pub struct Servers {
    first: ConnectionInfo,
    cluster: bool,
    sentinel: Option<(Mutex<Sentinel>, String)>,
    pub timeout: Duration,
}

impl Servers {
    pub fn new(url: &str, mode: &Mode, timeout: Duration) -> RedisResult<Self> {
        let mut sentinel = None;
        if let Mode::Sentinel {
            addresses,
            name,
            password,
        } = mode
        {
            let login = password.iter().fold(
                RedisConnectionInfo::default(),
                RedisConnectionInfo::set_password,
            );
            let nodes = addresses.split(',').map(|address| node(address, &login));
            let nodes = nodes.collect::<RedisResult<_>>()?;
            sentinel = Some((Mutex::new(Sentinel::build(nodes)?), name.clone()));
        }
        Ok(Self {
            first: url.into_connection_info()?,
            cluster: matches!(mode, Mode::Cluster),
            sentinel,
            timeout,
        })
    }

    /// The addresses of the primaries, in order. A cluster is asked through `link`.
    pub async fn primaries(&self, link: Option<Link>) -> RedisResult<Vec<String>> {
        if let Some((sentinel, name)) = &self.sentinel {
            let login = self.first.redis_settings().clone();
            let login = SentinelNodeConnectionInfo::default().set_redis_connection_info(login);
            let primary = sentinel
                .lock()
                .await
                .async_master_for(name, Some(&login))
                .await?;
            return Ok(vec![primary.get_connection_info().addr().to_string()]);
        }
        let Some(link @ Link::Cluster(_)) = link else {
            return Ok(vec![self.first.addr().to_string()]);
        };
        let nodes: String = link.send(redis::cmd("CLUSTER").arg("NODES")).await?;
        let rows = nodes.lines().map(|row| row.split(' ').collect::<Vec<_>>());
        let mut primaries: Vec<_> = rows
            .filter(|fields| fields.len() > 8 && !fields[2].ends_with("fail")) // Live, with slots.
            .filter_map(|fields| Some(fields[1].split_once('@')?.0.to_owned()))
            .filter(|address| !address.starts_with(':')) // A lone node does not know its own.
            .collect();
        primaries.sort();
        Ok(primaries)
    }

    pub async fn open(&self, primaries: &[String]) -> RedisResult<Link> {
        if !self.cluster {
            return Ok(Link::Node(self.open_node(&primaries[0]).await?));
        }
        // The cluster client would hide a refused password, and stall every shard for a frozen one.
        for address in primaries {
            self.open_node(address).await?;
        }
        let login = self.first.redis_settings();
        let nodes = primaries.iter().map(|address| node(address, login));
        let cluster = ClusterClient::builder(nodes.collect::<RedisResult<Vec<_>>>()?)
            // A call whose reply was lost may have been counted; a resend would count it twice.
            .retries(0)
            .connection_timeout(self.timeout)
            .response_timeout(self.timeout);
        let cluster = cluster.build()?.get_async_connection().await?;
        Ok(Link::Cluster(cluster))
    }

    pub async fn open_node(&self, address: &str) -> RedisResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new().set_response_timeout(Some(self.timeout));
        let client = if address == self.first.addr().to_string() {
            Client::open(self.first.clone())? // It may be a Unix socket.
        } else {
            Client::open(node(address, self.first.redis_settings())?)?
        };
        client
            .get_multiplexed_async_connection_with_config(&config)
            .await
    }
}

fn node(address: &str, login: &RedisConnectionInfo) -> RedisResult<ConnectionInfo> {
    let (host, port) = address.trim().rsplit_once(':').unwrap_or_default();
    let port = port.parse().map_err(|_| {
        (
            ErrorKind::InvalidClientConfig,
            "not host:port",
            address.to_owned(),
        )
    })?;
    let node = (host.trim_matches(['[', ']']), port).into_connection_info()?;
    Ok(node.set_redis_settings(login.clone()))
}
