"""Each client's cluster mode, on three primaries."""

from processes import LOOPBACK, wait_until
from redis_servers import PASSWORD, SLOTS, RedisServer, wait_for_cluster

CALLERS = [f"127.0.0.{host}" for host in range(1, 13)]


def slot_of(caller, cluster):
    return cluster[0].call("CLUSTER KEYSLOT", caller)


def a_caller_for_each_node(cluster):
    by_node = {slot_of(caller, cluster) * len(cluster) // SLOTS: caller for caller in CALLERS}
    return [by_node[index] for index in range(len(cluster))]


def first_decision(service, path, caller):
    """The first status that is not an outage's."""
    return wait_until(lambda: (status := service.get(path, caller).status) != 503 and status)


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
    callers = a_caller_for_each_node(cluster)

    def statuses():
        return [service.get(caller=caller).status for caller in callers]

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


def test_a_promoted_replica_is_found_and_spent_quota_stays_spent(serve, cluster, run, tmp_path):
    primary = cluster[0]
    caller, *_ = a_caller_for_each_node(cluster)
    replica = run(RedisServer(tmp_path, cluster=True))
    replica.meet(cluster)
    wait_for_cluster([replica], "ok")
    replica.call("CLUSTER REPLICATE", primary.cluster_id())
    service = serve(primary, REDIS_MODE="cluster", REDIS_TIMEOUT_MS="2000", API_RULE="fixed 1 1h")
    first_decision(service, "/", caller)
    wait_until(lambda: replica.call("DBSIZE") == 1)

    primary.stop()
    replica.call("CLUSTER FAILOVER", "TAKEOVER")
    assert first_decision(service, "/", caller) == 429


def test_a_slot_on_the_move_is_an_outage_for_several_keys_until_it_arrives(serve, cluster):
    source, bystander, target = cluster
    caller, *_ = a_caller_for_each_node(cluster)
    slot = slot_of(caller, cluster)
    service = serve(source, REDIS_MODE="cluster", REDIS_TIMEOUT_MS="2000")
    first_decision(service, "/report", caller)

    def migrate(key):
        source.call("MIGRATE", LOOPBACK, target.port, key, 0, 60_000, "AUTH", PASSWORD)

    target.call("CLUSTER SETSLOT", slot, "IMPORTING", source.cluster_id())
    source.call("CLUSTER SETSLOT", slot, "MIGRATING", target.cluster_id())
    migrate(f"rl:{{{caller}}}:api")
    assert service.get("/report", caller).status == 503  # Redis answers TRYAGAIN.

    migrate(f"rl:{{{caller}}}:report")
    for node in (target, source, bystander):
        node.call("CLUSTER SETSLOT", slot, "NODE", target.cluster_id())
    assert first_decision(service, "/report", caller) == 429
