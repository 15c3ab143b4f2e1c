"""A configuration fault is loud and admits nobody, even where an outage would."""

import pytest

from processes import PATIENCE_SECONDS
from redis_servers import RedisServer, Sentinel, sentinel_settings

ALLOW = {"WHEN_REDIS_DOWN": "allow"}


def last_words(service):
    service.launch()
    try:
        assert service.child.wait(PATIENCE_SECONDS) != 0
    finally:
        service.stop()
    return service.log()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("API_RULE", "nonesuch", "unknown rule"),
        ("REPORT_RULE", "nonesuch", "unknown rule"),
        ("WHEN_REDIS_DOWN", "alow", "must be deny or allow"),
        ("REDIS_TIMEOUT_MS", "0", "must be a whole number above 0"),
    ],
)
def test_a_bad_setting_stops_the_start(service_for, redis, name, value, message):
    assert message in last_words(service_for(redis, **ALLOW | {name: value}))


@pytest.mark.parametrize("name", ["SENTINEL_SERVICE", "SENTINEL_PASSWORD"])
def test_a_bad_sentinel_setting_stops_the_start(service_for, redis, run, tmp_path, name):
    settings = sentinel_settings([run(Sentinel(tmp_path, redis.port))]) | {name: "nonesuch"}
    words = last_words(service_for(redis, **ALLOW | settings)).lower()
    assert ("password" if "PASSWORD" in name else "master") in words


def test_a_missing_module_stops_the_start(service_for, run, tmp_path):
    redis = run(RedisServer(tmp_path, module=False))
    assert "unknown command" in last_words(service_for(redis, **ALLOW))


def test_an_unreachable_redis_stops_the_start(service_for, redis):
    redis.stop()
    assert "refused" in last_words(service_for(redis, **ALLOW)).lower()


def test_a_rule_that_is_removed_gives_500(serve, redis):
    redis.call("CONFIG SET", "rl.rules", "api = fixed 3 1h")
    service = serve(redis, API_RULE="api", **ALLOW)
    assert service.get().status == 200

    redis.call("CONFIG SET", "rl.rules", "other = fixed 3 1h")
    reply = service.get()
    assert reply.status == 500
    assert "unknown rule" in service.log()
    assert "unknown rule" not in reply.body
