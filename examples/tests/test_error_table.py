"""Every row of the table in docs/clients.md, in each service and each of its modes."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fleet import CALLER_OF, everywhere, usages
from processes import EXAMPLES, wait_until
from provocations import PROVOCATIONS
from redis_servers import URL_PASSWORD

PAGE = (EXAMPLES.parent / "docs/clients.md").read_text()
SECTION = PAGE.split("## Which errors are outages\n")[1].split("\n## ")[0]
KINDS = dict(re.findall(r"^\| `(.+?)` \| (\w+) \|", SECTION, re.MULTILINE))


def rows(kind):
    errors = [error for error in KINDS if KINDS[error] == kind]
    cases = [(error, mode) for error in errors for mode in PROVOCATIONS[error][1]]
    return pytest.mark.parametrize(("error", "mode"), cases)


@pytest.fixture
def provoked(serve_all, site, error):
    """Starts the services, and then the trouble. Returns them, and its cure."""

    def provoked(**settings):
        site.redis.call("CONFIG SET", "rl.rules", "api = fixed 100 1h; report = fixed 100 1h")
        if error == "NOAUTH":
            site.redis.call("CONFIG SET", "requirepass", "")
            site.url = site.url.replace(f":{URL_PASSWORD}@", "")
        settings |= {"WHEN_REDIS_DOWN": "allow", "API_RULE": "api", "REPORT_RULE": "report"}
        fleet = serve_all(site, **site.settings, **settings)
        return fleet, PROVOCATIONS[error][0](site)

    return provoked


def test_the_table_and_the_tests_know_the_same_errors():
    assert set(KINDS) == set(PROVOCATIONS)
    assert set(KINDS.values()) == {"outage", "retry", "fault"}


@rows("outage")
def test_an_outage_gets_the_chosen_answer_and_no_second_call(provoked, site, error):
    fleet, _ = provoked(REDIS_TIMEOUT_MS="2000")
    assert fleet.outcomes() == everywhere("outage")
    assert all(site.proxy.takes_for(caller) <= 1 for caller in CALLER_OF.values())

    # The first request may only have found its connection closed.
    for _ in range(0 if error == "timeout" else 3):
        time.sleep(0.15)
        assert fleet.outcomes() == everywhere("outage")
    assert error.islower() or site.proxy.has_relayed(error)


@rows("retry")
def test_a_refusal_that_passes_is_retried_and_charged_once(provoked, site, error):
    fleet, cure = provoked()
    with ThreadPoolExecutor() as background:
        outcomes = background.submit(fleet.outcomes, "/report")
        callers = CALLER_OF.values()
        wait_until(lambda: outcomes.done() or all(map(site.proxy.takes_for, callers)))
        time.sleep(0.3)
        cure()
    assert outcomes.result() == everywhere("decision")
    assert site.proxy.has_relayed(error)
    assert usages(site.redis) == everywhere(1)


@rows("retry")
def test_a_refusal_that_lasts_is_an_outage(provoked, site, error):
    fleet, _ = provoked(REDIS_TIMEOUT_MS="1000")
    assert fleet.outcomes("/report") == everywhere("outage")
    assert site.proxy.has_relayed(error)


@rows("fault")
def test_a_fault_admits_nobody(provoked, site, error):
    fleet, _ = provoked()
    assert fleet.first_outcomes_after_an_outage("/report") == everywhere("fault")
    # Long enough for the clients' background reconnections, whose errors can hide the cause.
    for pause in (0, 0.1, 0.2, 1.2):
        time.sleep(pause)
        assert fleet.outcomes("/report") == everywhere("fault")
    assert site.proxy.has_relayed(error)
    assert not any(URL_PASSWORD in service.log() for service in fleet.services.values())
