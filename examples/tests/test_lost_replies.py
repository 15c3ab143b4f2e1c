"""Redis counts a call, and its reply never arrives."""

import pytest
from redis import Redis
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError
from redis.retry import Retry

from fleet import everywhere, usages
from processes import wait_until
from proxied_site import MODES


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("fate", ["hang up", "swallow"])
def test_a_call_whose_reply_is_lost_is_charged_once(serve_all, site, fate):
    fleet = serve_all(site, **site.settings, REDIS_TIMEOUT_MS="2000", API_RULE="fixed 100 1h")
    site.proxy.fate = fate
    assert fleet.outcomes() == everywhere("outage")
    assert usages(site.redis) == everywhere(1)

    # Nor is it sent again once the connection is back.
    site.proxy.fate = "pass"
    other = "127.0.0.2"
    fleet.each(lambda service, _: wait_until(lambda: service.get(caller=other).status == 200))
    assert usages(site.redis) == everywhere(1)


@pytest.mark.parametrize("mode", ["standalone"])
@pytest.mark.parametrize(
    ("command", "charged"), [(["RL.TAKE"], 3), (["RL.BEGIN", "ticket", "FOR", "1h"], 1)]
)
def test_a_client_that_resends_pays_once_only_with_a_ticket(site, command, charged):
    client = Redis.from_url(site.url, retry=Retry(NoBackoff(), retries=2))
    site.proxy.fate = "hang up"
    with pytest.raises(ConnectionError):
        client.execute_command(*command, "key", "fixed 100 1h", 1)
    assert len(site.proxy.takes) == 3
    assert site.redis.usage("key") == charged
