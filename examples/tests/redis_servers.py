"""Real Redis servers, alone, in a cluster and behind Sentinel."""

import os
from pathlib import Path
from urllib.parse import quote

from redis import Redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from processes import EXAMPLES, LOOPBACK, PATIENCE_SECONDS, Process, free_port, wait_until

SERVER = os.getenv("REDIS_SERVER", "redis-server")
MODULE = Path(os.getenv("RL_MODULE", EXAMPLES.parent / "target/release/libredis_rl.so")).resolve()
PASSWORD = "p@ss"
URL_PASSWORD = "p%40ss"
SENTINEL_PASSWORD = "s3nt/nel"
SERVICE_NAME = "limits"
SLOTS = 16384


def caller_of(url):
    return Redis.from_url(
        url,
        protocol=2,
        decode_responses=True,
        socket_timeout=PATIENCE_SECONDS,
        retry=Retry(ConstantBackoff(0.1), retries=20),
    ).execute_command


class RedisServer(Process):
    def __init__(self, directory, cluster=False, module=True):
        port = free_port()
        command = [SERVER, "--bind", LOOPBACK, "--port", port, "--save", ""]
        command += ["--requirepass", PASSWORD, "--masterauth", PASSWORD]
        command += ["--repl-diskless-sync-delay", 0, "--enable-debug-command", "local"]
        if module:
            command += ["--loadmodule", MODULE]
        if cluster:
            self.bus_port = free_port()
            command += ["--cluster-enabled", "yes", "--cluster-port", self.bus_port]
            command += ["--cluster-config-file", f"{port}.nodes"]
        super().__init__([*command, "--dbfilename", f"{port}.rdb"], port, directory)
        self.url = f"redis://:{URL_PASSWORD}@{self.address}"
        self.call = caller_of(self.url)
        self.signature = 1_000_000 + port

    def sign_answers(self):
        """Gives the rule "signed" a limit that tells which node decided."""
        self.call("CONFIG SET", "rl.rules", f"signed = fixed {self.signature} 1h")

    def usage(self, key):
        fields = self.call("RL.INFO", key)
        return fields[fields.index("usage") + 1] if fields else 0

    def is_in_sync(self):
        return self.call("INFO", "replication").get("master_link_status") == "up"

    def knows(self, peer, role="master"):
        nodes = self.call("CLUSTER NODES").values()
        return peer.cluster_id() in [node["node_id"] for node in nodes if role in node["flags"]]

    def cluster_state(self):
        return self.call("CLUSTER INFO")["cluster_state"]

    def cluster_id(self):
        return self.call("CLUSTER MYID")

    def meet(self, peers):
        for peer in peers:
            self.call("CLUSTER MEET", LOOPBACK, peer.port, peer.bus_port)


class Sentinel(Process):
    def __init__(self, directory, primary_port):
        port = free_port()
        settings = directory / f"{port}.conf"
        settings.write_text(
            f"bind {LOOPBACK}\n"
            f"port {port}\n"
            f"requirepass {SENTINEL_PASSWORD}\n"
            f"sentinel monitor {SERVICE_NAME} {LOOPBACK} {primary_port} 2\n"
            f"sentinel auth-pass {SERVICE_NAME} {PASSWORD}\n"
            # After a split vote, the next election comes in twice this time.
            f"sentinel failover-timeout {SERVICE_NAME} 5000\n"
        )
        super().__init__([SERVER, settings, "--sentinel"], port, directory)
        self.call = caller_of(f"redis://:{quote(SENTINEL_PASSWORD, safe='')}@{self.address}")

    def sees(self, replicas, sentinels):
        def healthy(kind):
            rows = self.call("SENTINEL", kind, SERVICE_NAME)
            return sum("disconnected" not in row[row.index("flags") + 1] for row in rows)

        return (healthy("REPLICAS"), healthy("SENTINELS")) == (replicas, sentinels)

    def primary_port(self):
        return int(self.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", SERVICE_NAME)[1])


def sentinel_settings(sentinels):
    return {
        "REDIS_MODE": "sentinel",
        "SENTINEL_ADDRESSES": ", ".join(sentinel.address for sentinel in sentinels),
        "SENTINEL_SERVICE": SERVICE_NAME,
        "SENTINEL_PASSWORD": SENTINEL_PASSWORD,
    }


def form_cluster(nodes):
    for index, node in enumerate(nodes):
        first, end = (SLOTS * edge // len(nodes) for edge in (index, index + 1))
        node.call("CLUSTER ADDSLOTSRANGE", first, end - 1)
        # Equal epochs are settled later, and that could undo a test's move of a slot.
        node.call("CLUSTER SET-CONFIG-EPOCH", index + 1)
        node.meet(nodes[:index])
    wait_for_cluster(nodes, "ok")


def wait_for_cluster(nodes, state):
    wait_until(lambda: all(node.cluster_state() == state for node in nodes))
