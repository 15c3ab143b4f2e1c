//! Asks Redis for a decision.

use std::sync::Arc;

use redis::RedisResult;

use crate::connection::Connection;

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

pub struct Limiter(pub Arc<Connection>);

impl Limiter {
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
        let (allowed, limit, remaining, wait_ms, reset_ms, _position): Reply =
            self.0.call(&command).await?;
        Ok(Decision {
            allowed,
            limit,
            remaining,
            wait_ms: wait_ms.try_into().ok(),
            reset_ms,
        })
    }
}
