"""Child processes that listen on loopback."""

import http.client
import os
import random
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).resolve().parent.parent
LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 60

# Below the kernel's ephemeral range, so a stopped server's port is still free for its restart.
# Each of pytest-xdist's workers has its own share.
_worker = int(os.getenv("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_ports = range(20_000 + _worker, 32_000, int(os.getenv("PYTEST_XDIST_WORKER_COUNT", "1")))
_unused_ports = random.sample(_ports, len(_ports))


def free_port():
    while True:
        port = _unused_ports.pop()
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
        return port


def wait_until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: str


class Process:
    def __init__(self, command, port, directory, environment=None):
        self.port = port
        self.address = f"{LOOPBACK}:{port}"
        self.command = list(command)
        self._directory = directory
        self._environment = {**os.environ, **(environment or {})}
        self._log = directory / f"{port}.log"

    def launch(self):
        with self._log.open("a") as log:
            self.child = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self._directory,
                env=self._environment,
                stdout=log,
                stderr=log,
            )

    def start(self):
        self.launch()
        wait_until(self._is_listening)

    def stop(self):
        self.child.kill()
        self.child.wait()

    def freeze(self):
        self.child.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.child.send_signal(signal.SIGCONT)

    def log(self):
        return self._log.read_text()

    def get(self, path="/", caller=LOOPBACK, headers=None):
        connection = http.client.HTTPConnection(
            LOOPBACK, self.port, timeout=PATIENCE_SECONDS, source_address=(caller, 0)
        )
        try:
            connection.request("GET", path, headers=headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def first_decision(self, path, caller):
        """The first status that is not an outage's."""
        return wait_until(lambda: (status := self.get(path, caller).status) != 503 and status)

    def _is_listening(self):
        assert self.child.poll() is None, self.log()
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0
