"""Child processes that are restarted when they die, and stop together."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

logger = logging.getLogger(__name__)
_GRACE_SECONDS = 3
_TICK_SECONDS = 5


@dataclass
class Child:
    name: str
    arguments: Sequence[str]
    """For the running Python."""
    pass_fds: Sequence[int] = ()
    process: "subprocess.Popen[bytes]" = field(init=False)

    def start(self) -> None:
        # -P: a folder named `analysis` in the working directory must not shadow ours.
        self.process = subprocess.Popen(
            [sys.executable, "-P", *self.arguments],
            pass_fds=self.pass_fds,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )


def supervise(children: Sequence[Child], tick: Callable[[], None] = lambda: None) -> None:
    """Run until Ctrl-C or SIGTERM, calling `tick` every few seconds.

    Each round in which all is well touches FLIPWISE_PULSE_FILE, for a container's health check.
    """
    pulse = os.environ.get("FLIPWISE_PULSE_FILE")
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    for child in children:
        child.start()
    try:
        while True:
            tick()
            if stopping.wait(_TICK_SECONDS):
                break
            dead = [child for child in children if child.process.poll() is not None]
            for child in dead:
                code = child.process.returncode
                logger.warning("The %s ended with code %s. Restarting it.", child.name, code)
                child.start()
            if pulse and not dead:
                Path(pulse).touch()
    finally:
        _stop([child.process for child in children])


def _stop(processes: "list[subprocess.Popen[bytes]]") -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()  # a worker in mid-sentence; the sentence is estimated again later
            process.wait()
