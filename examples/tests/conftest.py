import sys
from contextlib import ExitStack

import pytest

from processes import EXAMPLES, Process, free_port
from redis_servers import RedisServer, form_cluster

SERVICES = {
    "python": [sys.executable, EXAMPLES / "python/server.py"],
    "node": ["node", EXAMPLES / "node/dist/server.js"],
    "go": [EXAMPLES / "go/service"],
    "rust": [EXAMPLES / "rust/target/debug/redis-rl-example"],
}


@pytest.fixture
def run():
    """Starts a process, and ends it after the test."""
    with ExitStack() as cleanup:

        def run(process):
            cleanup.callback(process.stop)
            process.start()
            return process

        yield run


@pytest.fixture
def redis(run, tmp_path):
    return run(RedisServer(tmp_path))


@pytest.fixture
def cluster(run, tmp_path):
    nodes = [run(RedisServer(tmp_path, cluster=True)) for _ in range(3)]
    form_cluster(nodes)
    return nodes


@pytest.fixture(params=SERVICES)
def service_for(request, tmp_path):
    """Describes each language's service in turn, without starting it."""

    def service_for(redis, **settings):
        port = free_port()
        # Windows outlast any test, and a busy machine does not pass for an outage.
        defaults = {
            "LISTEN_PORT": str(port),
            "REDIS_URL": redis.url,
            "REDIS_TIMEOUT_MS": "20000",
            "API_RULE": "fixed 3 1h",
            "REPORT_RULE": "fixed 1 2h",
        }
        return Process(SERVICES[request.param], port, tmp_path, defaults | settings)

    return service_for


@pytest.fixture
def serve(run, service_for):
    return lambda redis, **settings: run(service_for(redis, **settings))
