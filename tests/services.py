"""Throwaway servers for the tests, on loopback, where their programs are installed."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=120):
    """Poll until `condition` gives something true. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_postgres():
    """The folder of PostgreSQL's server programs. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


def require(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not installed")


@contextmanager
def running(command, *, stop=signal.SIGTERM, **options):
    process = subprocess.Popen([str(part) for part in command], **options)
    try:
        yield process
    finally:
        process.send_signal(stop)
        process.wait(60)


@contextmanager
def postgres_server(port):
    programs = find_postgres()
    with tempfile.TemporaryDirectory(prefix="flipwise-postgres-") as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            options["user"] = pwd.getpwnam("nobody").pw_uid
            os.chown(folder, options["user"], -1)
        initdb = [programs / "initdb", "-D", folder, "-U", "flipwise", "-A", "trust", "-N"]
        subprocess.run([*initdb, "-E", "UTF8", "--locale", "C"], check=True, **options)
        server = [programs / "postgres", "-D", folder, "-k", folder, "-h", "127.0.0.1", "-F"]
        with running([*server, "-p", port], stop=signal.SIGINT, **options):
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_for(lambda: subprocess.run(ready, check=False).returncode == 0, "PostgreSQL")
            yield


@contextmanager
def redis_server():
    port = free_port()
    command = [require("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(command, stdout=subprocess.DEVNULL):
        wait_for(lambda: listening(port), "Redis")
        yield f"redis://127.0.0.1:{port}/0"
