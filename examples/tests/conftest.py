from contextlib import ExitStack

import pytest

from fleet import SERVICES, Fleet, service
from proxied_site import Site
from redis_servers import RedisServer, form_cluster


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


@pytest.fixture
def site(run, tmp_path, mode):
    return Site(run, tmp_path, mode)


@pytest.fixture(params=SERVICES)
def service_for(request, tmp_path):
    """Describes each language's service in turn, without starting it."""
    return lambda redis, **settings: service(request.param, tmp_path, redis, settings)


@pytest.fixture
def serve(run, service_for):
    return lambda redis, **settings: run(service_for(redis, **settings))


@pytest.fixture
def serve_all(run, tmp_path):
    return lambda redis, **settings: run(Fleet(tmp_path, redis, settings))
