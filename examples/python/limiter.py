"""Asks Redis for a decision."""

from typing import NamedTuple

from connection import Connection


class Limit(NamedTuple):
    key: str
    rule: str
    cost: int = 1


class Decision(NamedTuple):
    allowed: int
    limit: int
    remaining: int
    wait_ms: int
    reset_ms: int


class Limiter:
    def __init__(self, redis: Connection) -> None:
        self._redis = redis

    def take(self, limits: list[Limit]) -> Decision:
        return self._decide("RL.TAKE", limits)

    def peek(self, limits: list[Limit]) -> Decision:
        return self._decide("RL.PEEK", limits)

    def _decide(self, command: str, limits: list[Limit]) -> Decision:
        reply = self._redis.call(command, *(word for limit in limits for word in limit))
        return Decision(*reply[:5])
