"""Real Redis servers, alone and in a cluster."""

import os
from pathlib import Path

from redis import Redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from processes import EXAMPLES, LOOPBACK, PATIENCE_SECONDS, Process, free_port, wait_until

SERVER = os.getenv("REDIS_SERVER", "redis-server")
MODULE = Path(os.getenv("RL_MODULE", EXAMPLES.parent / "target/release/libredis_rl.so")).resolve()
PASSWORD = "p@ss"
URL_PASSWORD = "p%40ss"
SLOTS = 16384


class RedisServer(Process):
    def __init__(self, directory, cluster=False, module=True):
        port = free_port()
        command = [SERVER, "--bind", LOOPBACK, "--port", port, "--save", ""]
        command += ["--requirepass", PASSWORD, "--masterauth", PASSWORD]
        command += ["--repl-diskless-sync-delay", 0]
        if module:
            command += ["--loadmodule", MODULE]
        if cluster:
            self.bus_port = free_port()
            command += ["--cluster-enabled", "yes", "--cluster-port", self.bus_port]
            command += ["--cluster-config-file", f"{port}.nodes"]
        super().__init__([*command, "--dbfilename", f"{port}.rdb"], port, directory)
        self.url = f"redis://:{URL_PASSWORD}@{self.address}"
        self.call = Redis.from_url(
            self.url,
            protocol=2,
            decode_responses=True,
            socket_timeout=PATIENCE_SECONDS,
            retry=Retry(ConstantBackoff(0.1), retries=20),
        ).execute_command

    def cluster_state(self):
        return self.call("CLUSTER INFO")["cluster_state"]

    def cluster_id(self):
        return self.call("CLUSTER MYID")

    def meet(self, peers):
        for peer in peers:
            self.call("CLUSTER MEET", LOOPBACK, peer.port, peer.bus_port)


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
