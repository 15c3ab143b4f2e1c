"""What a caller sees while Redis is down, and after."""

import time

import pytest

from fleet import everywhere
from processes import wait_until
from proxied_site import MODES


@pytest.mark.parametrize(
    ("choice", "status", "retry_after"),
    [({}, 503, "1"), ({"WHEN_REDIS_DOWN": "allow"}, 200, None)],
    ids=["default", "allow"],
)
def test_an_outage_gets_the_chosen_answer_until_redis_is_back(
    serve, redis, choice, status, retry_after
):
    service = serve(redis, REDIS_TIMEOUT_MS="2000", API_RULE="fixed 0 1h", **choice)
    redis.stop()
    for _ in range(2):
        reply = service.get()
        assert (reply.status, reply.headers["Retry-After"]) == (status, retry_after)
        assert "X-RateLimit-Limit" not in reply.headers
    assert "Redis is down" in service.log()

    redis.start()
    wait_until(lambda: service.get().status == 429)


def test_a_frozen_redis_times_out_and_the_call_is_not_sent_again(serve, redis):
    service = serve(redis, REDIS_TIMEOUT_MS="2000", API_RULE="fixed 100 1h")
    replies = []

    def ask():
        replies.append(service.get())
        return replies[-1]

    redis.freeze()
    started = time.monotonic()
    assert ask().status == 503
    assert 1.9 < time.monotonic() - started < 15

    redis.thaw()
    wait_until(lambda: ask().status == 200)
    assert int(replies[-1].headers["X-RateLimit-Remaining"]) >= 100 - len(replies)


@pytest.mark.parametrize("mode", MODES)
def test_a_connection_that_closed_while_idle_costs_no_request(serve_all, site):
    fleet = serve_all(site, **site.settings)
    site.redis.call("CLIENT KILL", "TYPE", "normal")
    time.sleep(3)
    assert fleet.outcomes() == everywhere("decision")


def test_a_full_redis_still_judges_the_callers_that_it_knows(serve_all, redis):
    fleet = serve_all(redis, API_RULE="fixed 2 1h", WHEN_REDIS_DOWN="allow")
    assert fleet.outcomes() == everywhere("decision")
    redis.call("CONFIG SET", "maxmemory", 1)
    assert fleet.outcomes() == everywhere("decision")
    assert fleet.each(lambda service, caller: service.get(caller=caller).status) == everywhere(429)
