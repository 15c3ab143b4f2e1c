"""A storage for `limits`, and so for Flask-Limiter and slowapi. Importing it adds its schemes."""

import time
from typing import Any

from limits import parse
from limits.storage import MovingWindowSupport, Storage
from redis import RedisError

from connection import Connection
from errors import RedisDownError
from limiter import Decision, Limit, Limiter


class RedisRlStorage(Storage, MovingWindowSupport):
    STORAGE_SCHEME = ["rl+redis", "rl+rediss"]  # noqa: RUF012

    def __init__(self, uri: str, wrap_exceptions: bool = False, **options: Any) -> None:
        """The options are those of Connection."""
        super().__init__(uri, wrap_exceptions)
        self._redis = Connection(uri.removeprefix("rl+"), **options)
        self._limiter = Limiter(self._redis)

    @property
    def base_exceptions(self) -> tuple[type[Exception], ...]:
        return RedisDownError, RedisError

    def incr(self, key: str, expiry: int, amount: int = 1) -> int:
        decision = self._limiter.take([_limit("fixed", key, amount)])
        return _used(key, decision) if decision.allowed else _size(key) + 1

    def get(self, key: str) -> int:
        return _used(key, self._limiter.peek([_limit("fixed", key, 0)]))

    def get_expiry(self, key: str) -> float:
        return time.time() + self._limiter.peek([_limit("fixed", key, 0)]).reset_ms / 1000

    def acquire_entry(self, key: str, limit: int, expiry: int, amount: int = 1) -> bool:
        return bool(self._limiter.take([_limit("sliding", key, amount)]).allowed)

    def get_moving_window(self, key: str, limit: int, expiry: int) -> tuple[float, int]:
        now = self._limiter.peek([_limit("sliding", key, 0)])
        # One unit more than fits must wait until the oldest leaves.
        wait_ms = self._limiter.peek([_limit("sliding", key, now.remaining + 1)]).wait_ms
        return time.time() + (wait_ms / 1000 - expiry if wait_ms > 0 else 0), _used(key, now)

    def clear(self, key: str) -> None:
        for algorithm in ("fixed", "sliding"):
            self._redis.call("RL.RESET", _limit(algorithm, key, 0).key)

    def check(self) -> bool:
        try:
            return bool(self._limiter.peek([Limit("rl:check", "unlimited")]).allowed)
        except self.base_exceptions:
            return False

    def reset(self) -> None:
        raise NotImplementedError("Clear one limit at a time")


def _limit(algorithm: str, key: str, cost: int) -> Limit:
    # Not every method is told the limit, but each key ends with it, as in ".../10/1/minute".
    item = parse("{} per {} {}".format(*key.split("/")[-3:]))
    return Limit(f"rl:{algorithm}:{key}", f"{algorithm} {item.amount} {item.get_expiry()}s", cost)


def _size(key: str) -> int:
    return int(key.split("/")[-3])


def _used(key: str, decision: Decision) -> int:
    # Counted back from the application's own limit, which an override may have replaced.
    return max(0, _size(key) - decision.remaining)
