"""Makes a real server give each error of the table. Those worth a retry return their cure."""

import socket

from fleet import CALLER_OF
from processes import LOOPBACK, wait_until
from proxied_site import MODES
from redis_servers import MODULE, PASSWORD, RedisServer, wait_for_cluster

PROVOCATIONS = {}
# A cluster's replicas redirect instead.
OUTSIDE_CLUSTERS = ["standalone", "sentinel"]


def provokes(error, modes=MODES):
    def register(provoke):
        PROVOCATIONS[error] = provoke, modes
        return provoke

    return register


def configure(site, name, value):
    site.redis.call("CONFIG SET", name, value)


def disconnect_clients(site):
    site.redis.call("CLIENT KILL", "TYPE", "normal")


def start_blocking(site, command):
    with socket.create_connection((LOOPBACK, site.redis.port)) as connection:
        connection.sendall(f"AUTH {PASSWORD}\r\n".encode())
        connection.recv(100)
        connection.sendall(f"{command}\r\n".encode())


def wait_for_refusal(site, error):
    def refused():
        with socket.create_connection((LOOPBACK, site.redis.port)) as connection:
            connection.sendall(f"AUTH {PASSWORD}\r\nDEL nothing\r\n".encode())
            with connection.makefile() as replies:
                return replies.readline() and replies.readline().startswith(f"-{error}")

    wait_until(refused)


def slots_of_callers(site):
    return [site.redis.call("CLUSTER KEYSLOT", caller) for caller in CALLER_OF.values()]


@provokes("connection refused")
def stop(site):
    site.proxy.stop()


@provokes("connection lost")
def hang_up(site):
    site.proxy.fate = "hang up"


@provokes("timeout")
def swallow_replies(site):
    site.proxy.fate = "swallow"


@provokes("OOM")
def fill_memory(site):
    configure(site, "maxmemory", 1)


@provokes("BUSY")
def run_a_long_script(site):
    configure(site, "busy-reply-threshold", 10)
    script = "local stop = redis.call('TIME')[1] + 60 while redis.call('TIME')[1] + 0 < stop do end"
    start_blocking(site, f'EVAL "{script}" 0')
    wait_for_refusal(site, "BUSY")


@provokes("NOREPLICAS")
def require_a_replica(site):
    configure(site, "min-replicas-to-write", 1)


@provokes("MISCONF")
def fail_a_save(site):
    (site.directory / f"{site.redis.port}.rdb").mkdir()
    configure(site, "save", "3600 1")
    site.redis.call("BGSAVE")
    wait_for_refusal(site, "MISCONF")


@provokes("MASTERDOWN", OUTSIDE_CLUSTERS)
def lose_the_primary(site):
    configure(site, "replica-read-only", "no")
    configure(site, "replica-serve-stale-data", "no")
    demote(site)


@provokes("CLUSTERDOWN", ["cluster"])
def leave_a_slot_unserved(site):
    site.redis.call("CLUSTER DELSLOTS", 0)
    wait_for_cluster([site.redis], "fail")


@provokes("ERR max number of clients")
def take_the_last_connection(site):
    configure(site, "maxclients", 1)
    disconnect_clients(site)


@provokes("LOADING")
def reload_slowly(site):
    # A minute's loading, in which the server answers between any two keys.
    site.redis.call("DEBUG", "POPULATE", 6000, "filler", 1100)
    configure(site, "rdbcompression", "no")
    configure(site, "loading-process-events-interval-bytes", 1024)
    configure(site, "key-load-delay", 10_000)
    start_blocking(site, "DEBUG RELOAD")
    wait_for_refusal(site, "LOADING")
    return lambda: configure(site, "key-load-delay", 0)


@provokes("TRYAGAIN", ["cluster"])
def start_moving_slots(site):
    target = site.run(RedisServer(site.directory, cluster=True))
    target.meet([site.redis])
    wait_until(lambda: site.redis.knows(target))
    for caller in CALLER_OF.values():
        site.redis.call("RL.TAKE", f"rl:{{{caller}}}:report", "report")
    slots = slots_of_callers(site)
    for slot in slots:
        site.redis.call("CLUSTER SETSLOT", slot, "MIGRATING", target.cluster_id())
    return lambda: [site.redis.call("CLUSTER SETSLOT", slot, "STABLE") for slot in slots]


@provokes("READONLY", OUTSIDE_CLUSTERS)
def demote(site):
    # A replica of itself never finishes connecting.
    site.redis.call("REPLICAOF", LOOPBACK, site.redis.port)
    return lambda: site.redis.call("REPLICAOF", "NO", "ONE")


@provokes("NOAUTH")
@provokes("WRONGPASS")
def change_the_password(site):
    configure(site, "requirepass", "another")
    disconnect_clients(site)


@provokes("NOPERM")
def forbid_the_command(site):
    site.redis.call("ACL SETUSER", "default", "-rl.take")


@provokes("WRONGTYPE")
def store_other_data(site):
    for caller in CALLER_OF.values():
        site.redis.call("LPUSH", f"rl:{{{caller}}}:api", "item")


@provokes("CROSSSLOT", ["cluster"])
def spoil_a_hash_tag(site):
    site.proxy.rewrite = lambda request: request.replace(b"}:report", b"):report")


@provokes("ERR unknown command")
def restart_without_the_module(site):
    site.redis.stop()
    site.redis.command.remove("--loadmodule")
    site.redis.command.remove(MODULE)
    site.redis.start()


@provokes("ERR unknown rule")
def remove_the_rule(site):
    configure(site, "rl.rules", "other = unlimited")
