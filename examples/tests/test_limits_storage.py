"""The `limits` storage, under Flask-Limiter and slowapi."""

import time

import flask
import flask_limiter
import limits
import pytest
import slowapi
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient

import limits_storage  # noqa: F401
from errors import RedisDownError
from processes import wait_until

PATIENT = {"timeout_ms": 20_000}
STRATEGIES = ["fixed-window", "moving-window"]


def flask_app(rule, cost, **options):
    app = flask.Flask(__name__)
    limiter = flask_limiter.Limiter(lambda: "ada", app=app, **options)
    app.get("/")(limiter.limit(rule, cost=cost)(lambda: "Hello"))
    return app.test_client()


def slowapi_app(rule, cost, **options):
    limiter = slowapi.Limiter(lambda: "ada", **options)

    @limiter.limit(rule, cost=cost)
    def hello(request):
        return PlainTextResponse("Hello")

    handlers = {slowapi.errors.RateLimitExceeded: slowapi._rate_limit_exceeded_handler}
    app = Starlette(routes=[Route("/", hello)], exception_handlers=handlers)
    app.state.limiter = limiter
    return TestClient(app, raise_server_exceptions=False)


@pytest.fixture(params=STRATEGIES)
def strategy(request):
    return request.param


@pytest.fixture(params=[flask_app, slowapi_app])
def app_for(request, redis, strategy):
    def app_for(rule, cost=1, **options):
        storage = {"storage_uri": f"rl+{redis.url}", "storage_options": dict(PATIENT)}
        return request.param(rule, cost, strategy=strategy, **storage, **options)

    return app_for


def statuses(app, count):
    return [app.get("/").status_code for _ in range(count)]


def limiter_on(strategy, uri, **options):
    return limits.strategies.STRATEGIES[strategy](
        limits.storage.storage_from_string(uri, **options)
    )


def test_two_instances_share_a_limit_and_redis_sees_the_denial(app_for, redis):
    one, other = (app_for("2 per 2 hours", headers_enabled=True) for _ in range(2))
    replies = [app.get("/") for app in (one, other, one)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert [reply.headers["X-RateLimit-Remaining"] for reply in replies] == ["1", "0", "0"]
    assert 7100 < int(replies[-1].headers["Retry-After"]) <= 7201
    assert [denials for _, denials in redis.call("RL.TOP")] == [1]


def test_costs_and_several_limits_apply(app_for):
    assert statuses(app_for("100/minute; 7/day", cost=3), 3) == [200, 200, 429]


def test_an_override_replaces_the_limit(app_for, redis, strategy):
    app = app_for("2/hour")
    assert statuses(app, 3) == [200, 200, 429]
    (key,) = redis.call("KEYS", "*")
    algorithm = key.split(":")[1]
    redis.call("RL.OVERRIDE", key, f"{algorithm} 5 1h")
    assert statuses(app, 4) == [200, 200, 200, 429]


def test_the_in_memory_fallback_takes_over_until_redis_is_back(app_for, redis):
    app = app_for("2/hour", in_memory_fallback_enabled=True)
    redis.stop()
    assert statuses(app, 3) == [200, 200, 429]
    redis.start()
    wait_until(lambda: app.get("/").status_code == 200)
    assert redis.call("DBSIZE") == 1


def test_it_answers_as_the_memory_storage_does(redis, strategy):
    item = limits.parse("5/hour")
    ours = limiter_on(strategy, f"rl+{redis.url}", **PATIENT)
    theirs = limiter_on(strategy, "memory://")

    def play(limiter):
        hits = [limiter.hit(item, "a/b", cost=cost) for cost in (2, 2)]
        tests = [limiter.test(item, "a/b", cost=cost) for cost in (1, 2)]
        remaining = limiter.get_window_stats(item, "a/b").remaining
        hits += [limiter.hit(item, "a/b") for _ in range(2)]
        limiter.clear(item, "a/b")
        return hits, tests, remaining, limiter.get_window_stats(item, "a/b").remaining

    assert play(ours) == play(theirs) == ([True, True, True, False], [True, False], 1, 5)


def test_the_reset_is_a_window_after_the_first_hit(redis, strategy):
    item = limits.parse("5/hour")
    limiter = limiter_on(strategy, f"rl+{redis.url}", **PATIENT)
    before = time.time()
    limiter.hit(item)
    time.sleep(1)
    later = time.time()
    limiter.hit(item)
    assert before - 0.01 < limiter.get_window_stats(item).reset_time - 3600 < later


def test_a_change_of_strategy_starts_afresh(redis):
    item = limits.parse("1/hour")
    assert all(limiter_on(each, f"rl+{redis.url}", **PATIENT).hit(item) for each in STRATEGIES)


def test_it_works_in_a_cluster(cluster, strategy):
    item = limits.parse("1/hour")
    limiter = limiter_on(strategy, f"rl+{cluster[0].url}", cluster=True, **PATIENT)
    for caller in "abcdefgh":
        assert [limiter.hit(item, caller) for _ in range(2)] == [True, False]
        limiter.clear(item, caller)
        assert limiter.test(item, caller)


def test_an_outage_is_raised(redis):
    redis.stop()
    with pytest.raises(RedisDownError):
        limiter_on("fixed-window", f"rl+{redis.url}").hit(limits.parse("1/hour"))
