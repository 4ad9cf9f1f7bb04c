"""The network between a client and a real server on loopback, which a test can cut."""

import socket
import threading
from contextlib import suppress

from benchmarks.server import free_port


class Relay:
    def __init__(self, url):
        self.target, self.port, self.open = ("127.0.0.1", int(url.rpartition(":")[2])), free_port(), []
        self.url = f"http://127.0.0.1:{self.port}"

    def connect(self):
        self.open.append(listener := socket.create_server(("127.0.0.1", self.port)))
        in_background(self._accept, listener)
        return self

    def cut(self, *error):
        while self.open:
            with self.open.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    __enter__, __exit__ = connect, cut

    def _accept(self, listener):
        while True:
            ends = listener.accept()[0], socket.create_connection(self.target)
            self.open += ends
            for source, sink in (ends, ends[::-1]):
                in_background(carry, source, sink)


def carry(source, sink):
    while data := source.recv(1 << 16):
        sink.sendall(data)
    sink.shutdown(socket.SHUT_WR)


def in_background(action, *arguments):
    threading.Thread(target=suppress_os_errors, args=(action, *arguments), daemon=True).start()


def suppress_os_errors(action, *arguments):
    with suppress(OSError):
        action(*arguments)
