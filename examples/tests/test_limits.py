"""What a caller sees while Redis is well."""

import math
import socket
import time

import pytest

from processes import LOOPBACK


def summary(reply):
    headers = reply.headers
    return reply.status, int(headers["X-RateLimit-Limit"]), int(headers["X-RateLimit-Remaining"])


def test_a_caller_is_admitted_up_to_the_limit_then_told_when_to_retry(serve, redis):
    service = serve(redis)
    started = time.monotonic()
    replies = [service.get() for _ in range(4)]
    elapsed = time.monotonic() - started

    assert list(map(summary, replies)) == [(200, 3, 2), (200, 3, 1), (200, 3, 0), (429, 3, 0)]
    first, *_, denied = replies
    assert first.body == "Hello\n"
    assert first.headers["X-RateLimit-Reset"] == "3600"
    assert "Retry-After" not in first.headers
    assert "Hello" not in denied.body
    assert math.floor(3600 - elapsed) <= int(denied.headers["Retry-After"]) <= 3600


def test_retry_after_is_the_wait_for_one_call_and_reset_is_the_wait_for_all(serve, redis):
    service = serve(redis, API_RULE="token 2 1/h")
    *_, denied = (service.get() for _ in range(3))
    assert int(denied.headers["X-RateLimit-Reset"]) - int(denied.headers["Retry-After"]) == 3600


def test_seconds_are_rounded_up(serve, redis):
    assert serve(redis, API_RULE="fixed 1 1001ms").get().headers["X-RateLimit-Reset"] == "2"


def test_a_call_that_can_never_pass_has_no_retry_after(serve, redis):
    reply = serve(redis, API_RULE="fixed 0 1h").get()
    assert summary(reply) == (429, 0, 0)
    assert "Retry-After" not in reply.headers


def test_the_caller_is_the_peer_address_whatever_the_headers_say(serve, redis):
    service = serve(redis, API_RULE="fixed 1 1h")
    other = "127.0.0.2"
    claims = {"X-Forwarded-For": other, "X-Real-IP": other, "Forwarded": f"for={other}"}

    assert service.get().status == 200
    assert service.get(headers=claims).status == 429
    assert service.get(caller=other).status == 200
    assert set(redis.call("KEYS", "*")) == {"rl:{127.0.0.1}:api", "rl:{127.0.0.2}:api"}


def test_a_report_takes_both_limits_or_neither(serve, redis):
    service = serve(redis)
    assert summary(service.get("/report")) == (200, 1, 0)
    assert summary(service.get("/report")) == (429, 1, 0)
    assert summary(service.get()) == (200, 3, 1)


def test_an_admitted_wait_is_honoured(serve, redis):
    service = serve(redis, API_RULE="leaky 5 1/s")
    started = time.monotonic()
    assert [service.get().status for _ in range(2)] == [200, 200]
    assert time.monotonic() - started >= 0.99


def test_the_service_listens_on_one_loopback_address(serve, redis):
    service = serve(redis)
    socket.create_connection((LOOPBACK, service.port)).close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", service.port))
