"""`client.py SOCKET ARGUMENTS` behaves as `python ARGUMENTS` does."""

import marshal
import os
import signal
import socket
import sys

address, *arguments = sys.argv[1:]
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
    # A service is measured and signalled as a process of its own.
    if "serve" in arguments or server.connect_ex(address):
        os.execv(sys.executable, [sys.executable, *arguments])
    socket.send_fds(server, [marshal.dumps((arguments, dict(os.environ), os.getcwd()))], [0, 1, 2])  # noqa: PTH109
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda number, _: server.send(bytes([number])))
    if (status := int(server.recv(16))) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    sys.exit(status)
