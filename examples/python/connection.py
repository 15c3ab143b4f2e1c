"""Sends calls to one server, a cluster or a Sentinel service, and never runs one twice."""

import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from redis import Redis, RedisCluster, RedisError, Sentinel
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.connection import parse_url
from redis.retry import Retry

from errors import RedisDownError, code_of, kind_of

RETRY_PAUSE_SECONDS = 0.02


class Sentinels(NamedTuple):
    addresses: list[str]
    name: str
    password: str | None = None


class Connection:
    def __init__(
        self,
        url: str,
        cluster: bool = False,
        sentinels: Sentinels | None = None,
        timeout_ms: int = 250,
    ) -> None:
        self._timeout = timeout_ms / 1000
        options: dict[str, Any] = {
            "socket_timeout": self._timeout,
            "socket_connect_timeout": self._timeout,
            # A call whose reply was lost may have been counted; a resend would count it twice.
            "retry": Retry(NoBackoff(), retries=0),
        }
        self._redis: Redis | RedisCluster
        if sentinels:
            self._redis = _follow_primary(url, sentinels, options)
        elif cluster:
            self._redis = _Cluster.from_url(url, require_full_coverage=False, **options)
        else:
            self._redis = Redis.from_url(url, **options)

    def call(self, *words: str | int) -> Any:
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                return self._redis.execute_command(*words)  # type: ignore[no-untyped-call]
            except Exception as error:
                kind = kind_of(error)
                if kind == "fault":
                    raise
                if code_of(error) == "READONLY" and isinstance(self._redis, Redis):
                    self._redis.connection_pool.disconnect(inuse_connections=False)
                if kind == "outage" or time.monotonic() + RETRY_PAUSE_SECONDS > deadline:
                    raise RedisDownError(error) from error
            time.sleep(RETRY_PAUSE_SECONDS)


class _Cluster(RedisCluster):
    def get_node(self, host: Any = None, port: Any = None, node_name: Any = None) -> Any:
        # The client cannot follow ASK to a new node, which it knows only once that has a slot.
        return self.nodes_manager.get_node(host, port, node_name) or ClusterNode(host, port)  # type: ignore[no-untyped-call]


def _follow_primary(url: str, sentinels: Sentinels, options: dict[str, Any]) -> Redis:
    addresses = [urlsplit(f"//{address.strip()}") for address in sentinels.addresses]
    sentinel = Sentinel(
        [(str(address.hostname), address.port or 26379) for address in addresses],
        sentinel_kwargs=options | {"password": sentinels.password},
    )
    parts = parse_url(url)  # type: ignore[no-untyped-call]
    login = {name: parts[name] for name in ("username", "password", "db") if name in parts}
    primary: Redis = sentinel.master_for(
        sentinels.name, ssl=url.startswith("rediss:"), **login, **options
    )

    # The client asks only when it connects, and a replaced primary takes writes for a while.
    def watch() -> None:
        while True:
            time.sleep(1)
            with suppress(RedisError):
                primary.connection_pool.get_master_address()  # type: ignore[attr-defined]

    threading.Thread(target=watch, daemon=True).start()
    return primary
