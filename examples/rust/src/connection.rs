//! Sends calls to one server, a cluster or a Sentinel service, and never runs one twice.

use std::{io, sync::Arc, time::Duration};

use redis::{Cmd, FromRedisValue, RedisError, RedisResult};
use tokio::sync::{Notify, RwLock};
use tokio::time::{sleep, timeout};

use crate::errors::{Kind, kind_of};
use crate::servers::{Link, Servers};

const RETRY_PAUSE: Duration = Duration::from_millis(20);
const REOPEN_PAUSE: Duration = Duration::from_millis(200);
const CHECK_PERIOD: Duration = Duration::from_millis(500);

pub struct Connection {
    servers: Servers,
    link: RwLock<Link>,
    broken: Notify,
    /// Why the link cannot be replaced, if that is a fault such as a refused password.
    fault: RwLock<Option<RedisError>>,
}

impl Connection {
    pub async fn open(servers: Servers) -> RedisResult<Arc<Self>> {
        let primaries = servers.primaries(None).await?;
        let connection = Arc::new(Self {
            link: RwLock::new(servers.open(&primaries).await?),
            servers,
            broken: Notify::new(),
            fault: RwLock::default(),
        });
        tokio::spawn(connection.clone().watch(primaries));
        Ok(connection)
    }

    pub async fn call<T: FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        let attempts = async {
            loop {
                match self.send(command).await {
                    Err(error) if kind_of(&error) == Kind::Retry => {
                        if error.code() == Some("READONLY") {
                            self.broken.notify_one();
                        }
                        sleep(RETRY_PAUSE).await;
                    }
                    reply => return reply,
                }
            }
        };
        let reply = timeout(self.servers.timeout, attempts).await;
        match reply.unwrap_or_else(|late| Err(io::Error::from(late).into())) {
            Err(error) if error.code().is_none() => {
                self.broken.notify_one();
                Err(self.fault.read().await.clone().unwrap_or(error))
            }
            reply => reply,
        }
    }

    async fn send<T: FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        let reply = self.link().await.send(command).await;
        // The keys have left for this node, but their slot has not.
        if let Err(error) = &reply
            && let (Some("ASK"), Some((address, _slot))) = (error.code(), error.redirect_node())
        {
            let mut node = self.servers.open_node(address).await?;
            redis::cmd("ASKING").exec_async(&mut node).await?;
            return command.query_async(&mut node).await;
        }
        reply
    }

    async fn link(&self) -> Link {
        self.link.read().await.clone()
    }

    /// Replaces the link when it breaks or the primaries change. No error would tell of that
    /// change if the old primary is frozen, or still takes writes.
    async fn watch(self: Arc<Self>, mut primaries: Vec<String>) {
        let mut stale = false;
        loop {
            stale |= timeout(CHECK_PERIOD, self.broken.notified()).await.is_ok();
            let link = self.link().await;
            stale = stale || link.is_closed().await;
            if let Ok(named) = self.servers.primaries(Some(link)).await
                && !named.is_empty()
            {
                stale |= named != primaries;
                primaries = named;
            }
            if stale {
                let opened = self.servers.open(&primaries).await;
                stale = opened.is_err();
                let failure = opened.as_ref().err().cloned();
                *self.fault.write().await = failure.filter(|error| kind_of(error) == Kind::Fault);
                if let Ok(link) = opened {
                    *self.link.write().await = link;
                }
                sleep(REOPEN_PAUSE).await;
            }
        }
    }
}
