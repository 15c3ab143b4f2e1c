"""The express-rate-limit store, in an Express application."""

import time

import pytest

from processes import EXAMPLES, Process, free_port, wait_until


@pytest.fixture
def start_app(run, redis, tmp_path):
    def start_app():
        port = free_port()
        command = ["node", EXAMPLES / "node/test/store-app.js"]
        settings = {"REDIS_URL": redis.url, "LISTEN_PORT": str(port)}
        return run(Process(command, port, tmp_path, settings))

    return start_app


@pytest.fixture
def app(start_app):
    return start_app()


def statuses(app, path, count):
    return [app.get(path).status for _ in range(count)]


def test_two_instances_share_a_limit_and_redis_sees_the_denial(app, start_app, redis):
    replies = [each.get("/plain") for each in (app, start_app(), app)]
    assert [reply.status for reply in replies] == [200, 200, 429]
    assert [reply.headers["X-RateLimit-Remaining"] for reply in replies] == ["1", "0", "0"]
    assert 3500 < int(replies[-1].headers["Retry-After"]) <= 3600
    assert redis.call("RL.TOP") == [["rl:plain:127.0.0.1", 1]]
    assert app.get("/plain", caller="127.0.0.2").status == 200
    assert app.log() == ""  # The middleware logs what it finds wrong with a store.


def test_denied_requests_do_not_count_in_the_next_window(app):
    wait_until(lambda: statuses(app, "/brief", 5)[1:] == [429] * 4)
    time.sleep(2.1)
    assert app.get("/brief").status == 200


def test_a_limit_may_be_a_function(app):
    assert statuses(app, "/plan?limit=1", 2) == [200, 429]
    assert statuses(app, "/plan?limit=4", 3) == [200, 200, 429]


def test_skipped_requests_go_back_and_a_denial_earns_nothing(app, redis):
    def get_and_settle(path, usage):
        status = app.get(path).status
        wait_until(lambda: redis.usage("rl:successes:127.0.0.1") == usage)
        return status

    assert [get_and_settle("/successes?status=404", 0) for _ in range(3)] == [404] * 3
    assert [get_and_settle("/successes", usage) for usage in (1, 2, 2, 2)] == [200, 200, 429, 429]


def test_a_key_can_be_reset(app):
    assert statuses(app, "/plain", 3) == [200, 200, 429]
    app.get("/plain/reset")
    assert statuses(app, "/plain", 3) == [200, 200, 429]


@pytest.mark.parametrize(("path", "limit"), [("plain", 4), ("plain", 1), ("plain", 0), ("plan", 1)])
def test_an_override_replaces_the_limit(app, redis, path, limit):
    redis.call("RL.OVERRIDE", f"rl:{path}:127.0.0.1", f"fixed {limit} 1h")
    assert statuses(app, f"/{path}?limit=2", 5) == [200] * limit + [429] * (5 - limit)


def test_an_outage_is_a_store_error_until_redis_is_back(app, redis):
    redis.stop()
    assert (app.get("/plain").status, app.get("/lenient").status) == (500, 200)
    redis.start()
    wait_until(lambda: app.get("/plain").status == 429)
