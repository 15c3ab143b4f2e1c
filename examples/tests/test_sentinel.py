"""A primary, its replica and three Sentinels."""

import time

import pytest

from fleet import Traffic, everywhere
from processes import LOOPBACK, wait_until
from redis_servers import SERVICE_NAME, RedisServer, Sentinel, sentinel_settings


def ask_sentinel(primary, sentinels):
    # The old primary goes on taking writes for about ten seconds.
    sentinels[-1].call("SENTINEL", "FAILOVER", SERVICE_NAME)


def ask_the_primary(primary, sentinels):
    # It answers READONLY until the Sentinels notice, which takes two of these periods.
    for sentinel in sentinels:
        sentinel.call("SENTINEL", "DEBUG", "INFO-PERIOD", 500)
    primary.call("FAILOVER")


def kill(primary, sentinels):
    primary.stop()


def freeze(primary, sentinels):
    primary.freeze()


def freeze_with_a_sentinel(primary, sentinels):
    primary.freeze()
    sentinels.pop(0).freeze()


@pytest.mark.parametrize(
    "fail_over", [ask_sentinel, ask_the_primary, kill, freeze, freeze_with_a_sentinel]
)
def test_the_new_primary_is_found_within_five_seconds(serve_all, run, tmp_path, fail_over):
    primary, replica = (run(RedisServer(tmp_path)) for _ in range(2))
    replica.call("REPLICAOF", LOOPBACK, primary.port)
    wait_until(replica.is_in_sync)
    sentinels = [run(Sentinel(tmp_path, primary.port)) for _ in range(3)]
    wait_until(lambda: all(sentinel.sees(replicas=1, sentinels=2) for sentinel in sentinels))
    for node in (primary, replica):
        node.sign_answers()
    settings = {"API_RULE": "signed", "REDIS_TIMEOUT_MS": "1000", **sentinel_settings(sentinels)}
    fleet = serve_all(primary, **settings)
    fleet.each(lambda service, caller: service.first_decision("/report", caller))

    # One request at a time, or a growing pool would ask Sentinel by luck.
    with Traffic(fleet, callers=[LOOPBACK]) as traffic:
        traffic.seconds_to_reach(primary, since=0)
        for sentinel in sentinels:
            sentinel.call("SENTINEL", "SET", SERVICE_NAME, "down-after-milliseconds", 1000)
        fail_over(primary, sentinels)
        wait_until(lambda: any(each.primary_port() == replica.port for each in sentinels))
        seconds = traffic.seconds_to_reach(replica, since=time.monotonic())
    print("Seconds to follow:", seconds)
    assert max(seconds.values()) < 5

    # What was spent before stays spent.
    statuses = fleet.each(lambda service, caller: service.first_decision("/report", caller))
    assert statuses == everywhere(429)
