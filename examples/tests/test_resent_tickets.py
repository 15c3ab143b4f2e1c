"""redis-py, with its default retries, loses the first reply to every call."""

import pytest
from redis import Redis

from processes import LOOPBACK
from proxy import Proxy
from redis_servers import PASSWORD

BUDGET = "fixed 100000 1d"


@pytest.fixture
def proxy(run, redis):
    proxy = Proxy(redis.port)

    def lose_every_other_reply(request):
        proxy.fate = "hang up" if len(proxy.takes) % 2 else "pass"
        return request

    proxy.rewrite = lose_every_other_reply
    return run(proxy)


@pytest.fixture
def call(proxy):
    with Redis(LOOPBACK, proxy.port, password=PASSWORD) as client:
        yield client.execute_command


@pytest.mark.parametrize(("ending", "cost", "counted"), [("OK", 400, 400), ("CANCELLED", 400, 0)])
def test_a_ticket_is_counted_once(call, proxy, redis, ending, cost, counted):
    def limits(tokens):
        return "budget", BUDGET, tokens, "streams", "concurrent 1", 1

    redis.call("RL.CHARGE", "budget", BUDGET, 5000)
    for done in range(3):
        ticket = f"request:{done}"
        assert call("RL.BEGIN", ticket, "FOR", "1h", *limits(1000))[0] == 1
        assert call("RL.RENEW", ticket, "FOR", "1h", *limits(1000)) == 1
        assert redis.usage("budget") == 5000 + done * counted + 1000
        assert redis.usage("streams") == 1
        # The first END did the work, so the one that is answered finds no ticket.
        assert call("RL.END", ticket, "AS", ending, *limits(cost)) == 0
        assert redis.usage("budget") == 5000 + (done + 1) * counted
        assert redis.usage("streams") == 0
    assert len(proxy.takes) == 3 * 3 * 2
