"""`server.py FOLDER` imports the libraries, and then runs each client's command in a fork."""

import atexit
import gc
import marshal
import multiprocessing.spawn
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from importlib import import_module, invalidate_caches
from pathlib import Path

import psutil

# Not kfp or kubernetes, which read the environment as they are imported.
LIBRARIES = """boto3 cv2 dvc.cli dvc.repo.reproduce matplotlib.figure mlflow.pyfunc pandas s3fs scipy.stats
mlflow.store.model_registry.sqlalchemy_store mlflow.store.tracking.sqlalchemy_store
torch._dynamo"""


def accept(folder):
    """Return in a fork for each client. The server itself exits when its input ends."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        if sys.stdin in select.select([listener, sys.stdin], [], [])[0]:
            sys.exit()
        gc.disable()
        for name in LIBRARIES.split():
            import_module(name)
        gc.freeze()
        gc.enable()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            client, _ = listener.accept()
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return client
            client.close()
    os._exit(0)


def watch(child, client):
    """Pass the client's signals on and the child's status back. If the client is killed, so is all that it started."""
    try:
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            if select.select([client], [], [], 0.02)[0]:
                number = next(iter(client.recv(1)), signal.SIGKILL)
                for each in [process := psutil.Process(child), *process.children(True) * (number == signal.SIGKILL)]:
                    with suppress(psutil.NoSuchProcess):
                        each.send_signal(number)
        client.send(b"%d" % os.waitstatus_to_exitcode(ended[1]))
    finally:
        os._exit(0)


def become(arguments, environment, directory, streams):
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    if arguments[0] == "-u":
        sys.stdout.reconfigure(write_through=True)
        del arguments[0]
    is_module = arguments[0] == "-m"
    if arguments[0].startswith("-") and not is_module:
        os.execv(sys.executable, [sys.executable, *arguments])
    multiprocessing.spawn.set_executable(sys.executable)
    sys.executable, sys.argv, tempfile.tempdir = str(Path(sys.argv[1], "python")), arguments[is_module:], None
    sys.path[:0] = [directory] * is_module + [each for each in os.getenv("PYTHONPATH", "").split(os.pathsep) if each]
    invalidate_caches()
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")


def leave(status):
    """Skip the interpreter's own clearing up, which takes long with PyTorch."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status[0])


if __name__ == "__main__":
    atexit.register(leave, status := [1])  # the first to be registered runs last
    client = accept(sys.argv[1])
    request, streams, *_ = socket.recv_fds(client, 1 << 20, 3)
    if child := os.fork():
        for stream in streams:
            os.close(stream)
        watch(child, client)
    client.close()
    try:
        become(*marshal.loads(request), streams)
        status[0] = 0
    except SystemExit as exit_:
        status[0] = 1 if isinstance(exit_.code, str) else exit_.code or 0
        raise
