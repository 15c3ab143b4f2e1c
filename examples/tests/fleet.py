"""All four services at once, for scenes that take seconds to set up."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from processes import EXAMPLES, Process, free_port, wait_until

SERVICES = {
    "python": [sys.executable, EXAMPLES / "python/server.py"],
    "node": ["node", EXAMPLES / "node/dist/server.js"],
    "go": [EXAMPLES / "go/service"],
    "rust": [EXAMPLES / "rust/target/debug/redis-rl-example"],
}
CALLER_OF = {language: f"127.0.1.{host}" for host, language in enumerate(SERVICES, 1)}


def service(language, directory, redis, settings):
    port = free_port()
    # Windows outlast any test, and a busy machine does not pass for an outage.
    defaults = {
        "LISTEN_PORT": str(port),
        "REDIS_URL": redis.url,
        "REDIS_TIMEOUT_MS": "20000",
        "API_RULE": "fixed 3 1h",
        "REPORT_RULE": "fixed 1 2h",
    }
    return Process(SERVICES[language], port, directory, defaults | settings)


def everywhere(value):
    return dict.fromkeys(SERVICES, value)


def usages(redis):
    """What each language's caller has spent of its API limit."""
    return {name: redis.usage(f"rl:{{{caller}}}:api") for name, caller in CALLER_OF.items()}


def outcome(reply):
    if reply.status == 500:
        return "fault"
    return "decision" if "X-RateLimit-Limit" in reply.headers else "outage"


class Fleet:
    def __init__(self, directory, redis, settings):
        self.services = {name: service(name, directory, redis, settings) for name in SERVICES}

    def start(self):
        self.each(lambda service, _: service.start())

    def stop(self):
        for name, service in self.services.items():
            service.stop()
            print(name, service.log()[-1500:])  # pytest shows this if the test fails.

    def each(self, action):
        """Runs action(service, caller) for all languages together. Each has its own caller."""
        with ThreadPoolExecutor(len(SERVICES)) as pool:
            results = pool.map(action, self.services.values(), CALLER_OF.values())
            return dict(zip(SERVICES, results, strict=True))

    def outcomes(self, path="/"):
        return self.each(lambda service, caller: outcome(service.get(path, caller)))

    def first_outcomes_after_an_outage(self, path="/"):
        def settle(service, caller):
            return wait_until(
                lambda: (found := outcome(service.get(path, caller))) != "outage" and found
            )

        return self.each(settle)


class Answer(NamedTuple):
    language: str
    at: float
    status: int
    limit: int


class Traffic:
    """Steady requests to every service, from each of the callers."""

    def __init__(self, fleet, callers):
        self.answers = []
        self._stopping = threading.Event()
        self._senders = [(*named, caller) for named in fleet.services.items() for caller in callers]
        self._pool = ThreadPoolExecutor(len(self._senders))

    def __enter__(self):
        self._sending = [self._pool.submit(self._send, *sender) for sender in self._senders]
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._pool.shutdown()
        for sending in self._sending:
            sending.result()
        assert [answer for answer in self.answers if answer.status == 500] == []

    def seconds_to_reach(self, node, since):
        """How long each service took to get a decision from a node marked with sign_answers."""

        def first(language):
            answers = (each for each in self.answers if each.language == language)
            return next((each for each in answers if each.limit == node.signature), None)

        return {name: wait_until(lambda name=name: first(name)).at - since for name in SERVICES}

    def _send(self, language, service, caller):
        while not self._stopping.wait(0.05):
            reply = service.get(caller=caller)
            limit = int(reply.headers.get("X-RateLimit-Limit", 0))
            self.answers.append(Answer(language, time.monotonic(), reply.status, limit))
