"""Each client's cluster mode, on three primaries."""

import time
from contextlib import suppress

import pytest
from redis.exceptions import MovedError, TryAgainError

from fleet import SERVICES, Traffic, everywhere
from processes import LOOPBACK, wait_until
from redis_servers import PASSWORD, SLOTS, RedisServer, wait_for_cluster

CALLERS = [f"127.0.0.{host}" for host in range(1, 13)]
IMPATIENT = {"REDIS_MODE": "cluster", "REDIS_TIMEOUT_MS": "1000"}


def slot_of(caller, cluster):
    return cluster[0].call("CLUSTER KEYSLOT", caller)


def a_caller_for_each_node(cluster):
    by_node = {slot_of(caller, cluster) * len(cluster) // SLOTS: caller for caller in CALLERS}
    return [by_node[index] for index in range(len(cluster))]


def statuses(fleet, caller, path="/"):
    return fleet.each(lambda service, _: service.get(path, caller).status)


def first_decisions(fleet, caller, path="/"):
    return fleet.each(lambda service, _: service.first_decision(path, caller))


def stores_rule(node, name, rule):
    with suppress(MovedError, TryAgainError):
        return node.call("RL.RULE", "SET", name, rule)


@pytest.fixture
def add_node(cluster, run, tmp_path):
    def add_node():
        node = run(RedisServer(tmp_path, cluster=True))
        node.meet(cluster)
        wait_until(lambda: all(peer.knows(node) and node.knows(peer) for peer in cluster))
        wait_for_cluster([node], "ok")
        return node

    return add_node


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


def test_a_lost_primary_is_an_outage_until_it_is_back(serve_all, cluster):
    fleet = serve_all(cluster[0], **IMPATIENT, API_RULE="unlimited")
    lost, *survivors = cluster
    callers = a_caller_for_each_node(cluster)

    lost.stop()
    assert statuses(fleet, callers[0]) == everywhere(503)
    assert first_decisions(fleet, callers[1]) == everywhere(200)

    for node in survivors:
        node.call("CONFIG SET", "cluster-node-timeout", 500)
    wait_for_cluster(survivors, "fail")
    for caller in callers:
        assert statuses(fleet, caller) == everywhere(503)  # The survivors answer CLUSTERDOWN.

    lost.start()
    wait_for_cluster(cluster, "ok")
    for caller in callers:
        assert first_decisions(fleet, caller) == everywhere(200)


@pytest.mark.parametrize("fate", ["retired", "killed", "frozen"])
def test_a_promoted_replica_is_found_within_five_seconds(serve_all, cluster, add_node, fate):
    primary, replica = cluster[0], add_node()
    callers = a_caller_for_each_node(cluster)
    replica.call("CLUSTER REPLICATE", primary.cluster_id())
    wait_until(lambda: all(node.knows(replica, "slave") for node in cluster))
    for node in (*cluster, replica):
        node.sign_answers()
    # The one node that the services were told of is the one that goes.
    fleet = serve_all(primary, **IMPATIENT, API_RULE="signed")
    first_decisions(fleet, callers[0], "/report")
    wait_until(lambda: replica.call("DBSIZE") == 2)

    with Traffic(fleet, callers) as traffic:
        traffic.seconds_to_reach(primary, since=0)
        if fate == "retired":
            replica.call("CLUSTER FAILOVER")
        else:
            primary.stop() if fate == "killed" else primary.freeze()
            time.sleep(2)  # The services look for a successor before there is one.
            replica.call("CLUSTER FAILOVER", "TAKEOVER")
        wait_until(lambda: replica.call("ROLE")[0] == "master")
        seconds = traffic.seconds_to_reach(replica, since=time.monotonic())
    print("Seconds to follow:", seconds)
    assert max(seconds.values()) < 5
    assert first_decisions(fleet, callers[0], "/report") == everywhere(429)


def test_a_slot_is_limited_all_the_way_to_a_new_node(serve_all, cluster, add_node):
    source = cluster[0]
    caller, *_ = a_caller_for_each_node(cluster)
    slot = slot_of(caller, cluster)
    # The new node has to learn this rule from the others.
    wait_until(lambda: any(stores_rule(node, "api", "fixed 100 1h") for node in cluster))
    fleet = serve_all(source, REDIS_MODE="cluster", API_RULE="api")
    key = f"rl:{{{caller}}}:api"
    target = add_node()

    target.call("CLUSTER SETSLOT", slot, "IMPORTING", source.cluster_id())
    assert statuses(fleet, caller) == everywhere(200)
    source.call("CLUSTER SETSLOT", slot, "MIGRATING", target.cluster_id())
    assert statuses(fleet, caller) == everywhere(200)
    source.call("MIGRATE", LOOPBACK, target.port, key, 0, 60_000, "AUTH", PASSWORD)
    assert statuses(fleet, caller) == everywhere(200)  # The source answers ASK.
    for node in (target, *cluster):
        node.call("CLUSTER SETSLOT", slot, "NODE", target.cluster_id())
    assert statuses(fleet, caller) == everywhere(200)  # The source answers MOVED.
    assert target.usage(key) == 4 * len(SERVICES)
