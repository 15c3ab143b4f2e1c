"""Asks Redis for a decision, and tells an outage from a configuration fault."""

from typing import NamedTuple

from redis import Redis, RedisCluster, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry


class Limit(NamedTuple):
    key: str
    rule: str


class Decision(NamedTuple):
    allowed: int
    limit: int
    remaining: int
    wait_ms: int
    reset_ms: int


class RedisDownError(Exception):
    """Redis is unreachable, slow or not ready. Any other error is a fault."""


class Limiter:
    def __init__(self, url: str, cluster: bool, timeout_ms: int) -> None:
        client = RedisCluster if cluster else Redis
        self._redis = client.from_url(
            url,
            socket_timeout=timeout_ms / 1000,
            socket_connect_timeout=timeout_ms / 1000,
            # A call that timed out may have been counted; a retry would count it twice.
            retry=Retry(NoBackoff(), retries=0),
        )

    def take(self, limits: list[Limit]) -> Decision:
        return self._decide("RL.TAKE", limits)

    def peek(self, limits: list[Limit]) -> Decision:
        return self._decide("RL.PEEK", limits)

    def _decide(self, command: str, limits: list[Limit]) -> Decision:
        arguments = [word for key, rule in limits for word in (key, rule, 1)]
        try:
            reply = self._redis.execute_command(command, *arguments)  # type: ignore[no-untyped-call]
        except exceptions.AuthenticationError:
            raise  # redis-py files a wrong password under ConnectionError.
        except (
            exceptions.ConnectionError,
            exceptions.TimeoutError,
            exceptions.ClusterError,
            exceptions.SlotNotCoveredError,
            exceptions.RedisClusterUnreachableError,
        ) as error:
            raise RedisDownError(error) from error
        return Decision(*reply[:5])
