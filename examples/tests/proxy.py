"""A TCP proxy in front of one Redis server, which can lose replies."""

import re
import socket
import threading
from contextlib import suppress

from processes import LOOPBACK, free_port


class Proxy:
    def __init__(self, target_port):
        self.port = free_port()
        self.takes = []
        self.replies = []
        # What becomes of a take's or a ticket's reply: "pass", "swallow" or "hang up".
        self.fate = "pass"
        self.rewrite = lambda request: request
        self._target_port = target_port
        self._sockets = []

    def start(self):
        listener = socket.create_server((LOOPBACK, self.port))
        self._sockets.append(listener)
        _in_background(self._accept, listener)

    def stop(self):
        _close(*self._sockets)

    def takes_for(self, caller):
        return sum(take.count(f"{{{caller}}}:api".encode()) for take in self.takes)

    def has_relayed(self, error):
        return any(f"-{error} ".encode() in reply for reply in self.replies)

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                server = socket.socket()
                self._sockets += [client, server]
                if server.connect_ex((LOOPBACK, self._target_port)):
                    _close(client, server)
                    continue
                taking = threading.Event()
                _in_background(self._relay_requests, client, server, taking)
                _in_background(self._relay_replies, client, server, taking)

    def _relay_requests(self, client, server, taking):
        with suppress(OSError):
            while request := client.recv(65536):
                if re.search(rb"RL\.(TAKE|BEGIN|RENEW|END)", request):
                    self.takes.append(request)
                    taking.set()
                server.sendall(self.rewrite(request))
            server.shutdown(socket.SHUT_WR)

    def _relay_replies(self, client, server, taking):
        with suppress(OSError):
            while reply := server.recv(65536):
                self.replies.append(reply)
                fate = self.fate if taking.is_set() else "pass"
                if fate == "hang up":
                    break
                if fate == "pass":
                    taking.clear()
                    client.sendall(reply)
        _close(client, server)


def _in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _close(*sockets):
    for each in sockets:
        # Unlike close, this wakes a thread that waits on the socket.
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
