"""Sorts errors as the table in docs/clients.md does."""

from typing import Literal

from redis import exceptions

RETRY = {"LOADING", "TRYAGAIN", "READONLY"}
OUTAGE = {"OOM", "BUSY", "NOREPLICAS", "MISCONF", "MASTERDOWN", "CLUSTERDOWN"}
NO_ANSWER = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ClusterError,
    exceptions.SlotNotCoveredError,
    exceptions.RedisClusterUnreachableError,
)


class RedisDownError(Exception):
    """Redis is unreachable, slow or not ready. Any other error is a fault."""


def code_of(error: BaseException) -> str | None:
    # The Sentinel client hides READONLY behind a ConnectionError.
    if isinstance(error.__context__, exceptions.ReadOnlyError):
        return "READONLY"
    # The cluster client says this after 16 redirects or TRYAGAINs.
    if str(error) == "TTL exhausted.":
        return "TRYAGAIN"
    return getattr(error, "status_code", None)


def kind_of(error: Exception) -> Literal["outage", "retry", "fault"]:
    if isinstance(error, exceptions.AuthenticationError):
        return "fault"  # redis-py files a wrong password under ConnectionError.
    if code_of(error) in RETRY:
        return "retry"
    if code_of(error) in OUTAGE or str(error).startswith("max number of clients"):
        return "outage"
    return "outage" if isinstance(error, NO_ANSWER) else "fault"
