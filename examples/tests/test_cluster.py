"""Each client's cluster mode, on three primaries."""

from processes import wait_until
from redis_servers import wait_for_cluster

CALLERS = [f"127.0.0.{host}" for host in range(1, 13)]


def test_calls_go_straight_to_the_node_that_owns_their_keys(serve, cluster):
    service = serve(cluster[0], REDIS_MODE="cluster")
    for caller in CALLERS:
        paths = ["/", "/report", "/report", "/", "/"]
        assert [service.get(path, caller).status for path in paths] == [200, 200, 429, 200, 429]

    for node in cluster:
        callers_here = node.call("DBSIZE") // 2
        commands = {name.lower(): row for name, row in node.call("INFO", "commandstats").items()}
        assert callers_here > 0
        assert commands["cmdstat_rl.take"]["calls"] == 5 * callers_here
        assert "errorstat_MOVED" not in node.call("INFO", "errorstats")
        # That would be a round trip to find the keys.
        assert "cmdstat_command|getkeys" not in commands


def test_a_lost_primary_is_an_outage_until_it_is_back(serve, cluster):
    service = serve(cluster[0], REDIS_MODE="cluster", REDIS_TIMEOUT_MS="2000", API_RULE="unlimited")
    lost, *survivors = cluster
    # One caller for each primary.
    callers = {survivors[0].call("CLUSTER KEYSLOT", each) * 3 // 16384: each for each in CALLERS}

    def statuses():
        return [service.get(caller=callers[index]).status for index in range(3)]

    def set_node_timeout(milliseconds):
        for node in survivors:
            node.call("CONFIG SET", "cluster-node-timeout", milliseconds)

    lost.stop()
    assert service.get(caller=callers[0]).status == 503

    set_node_timeout(500)
    wait_for_cluster(survivors, "fail")
    assert statuses() == [503] * 3  # The survivors answer CLUSTERDOWN.

    lost.start()
    wait_for_cluster(cluster, "ok")
    wait_until(lambda: statuses() == [200] * 3)
