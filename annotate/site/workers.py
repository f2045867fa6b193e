"""Celery workers that share a machine's cores."""

import os
import socket
import sys
import warnings
from pathlib import Path

from celery.exceptions import SecurityWarning
from django.conf import settings

from annotate.site import environment
from annotate.site.celery import app
from annotate.site.supervisor import Child
from sensitivity.models.jobs import Lane

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def cores() -> int:
    """A container may see all the host's cores, and yet be allowed the time of a few."""
    seen = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    try:
        allowed, period = map(int, CPU_QUOTA.read_text().split())
    except (OSError, ValueError):  # no such file, or "max"
        return seen
    return min(seen, max(allowed // period, 1))


def default_workers() -> int:
    """Two keep small batches busy, and fit a laptop's memory with a copy of the models each."""
    return min(cores(), 2)


def worker_processes(count: int) -> list[Child]:
    """`count` workers for long jobs, and one more, mostly idle, that is kept for short ones."""
    if not count:
        return []
    share = max(cores() // count, 1)
    threads = environment.number("OMP_NUM_THREADS", share) or share
    command = ["-m", "annotate.site", "worker"]
    return [
        Child(f"worker for {lane} jobs", [*command, "--lane", lane, "--threads", str(threads)])
        for lane in [*[Lane.LONG] * count, Lane.SHORT]
    ]


def run_worker(threads: int, lane: str | None = None) -> None:
    """Be one worker, for one lane or both. The solo pool never forks, as torch and macOS need."""
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(threads)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    # Celery warns against running as root, and advises a flag that `flipwise worker` lacks.
    warnings.simplefilter("ignore", SecurityWarning)
    os.nice(10)  # participants' requests come first
    name = f"flipwise-{os.getpid()}@{socket.gethostname()}"
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    queues = [f"--queues={settings.JOB_QUEUES[lane]}"] if lane else []
    app.worker_main(["--quiet", "worker", "--pool=solo", f"--hostname={name}", *queues, *alone])
