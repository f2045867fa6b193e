"""Break things under load, then check every acknowledged save against the database.

python -m benchmarks.server.faults [outages] [disk]
"""

import os
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from redis import Redis

from benchmarks.server.stand_in import BUSY, POISON
from testbed.crowd import crowd
from testbed.faults import conclude, crash, prepare, saves_go_on
from testbed.services import Server, wait_for
from testbed.stack import Site, family, production, run_parts, scratch

PEOPLE, SENTENCES = 12, 60
_DONE = "SELECT count(*) FROM sensitivity_estimate WHERE state = 'done'"
_OWN_MOUNTS = "FLIPWISE_FAULTS_OWN_MOUNTS"


def outages() -> None:
    with production() as stack:
        site = stack.site("outages")
        studies = prepare(site)
        site.add_dataset("estimated", SENTENCES, f"a {POISON} sentence .")
        stand_in = [sys.executable, "-P", "-m", "benchmarks.server.stand_in"]
        with (
            site.web("--processes", 1) as web,
            site.process([*stand_in, "workers"]) as workers,
            site.process([*stand_in, "sweep"]),
        ):
            site.run("estimate", "estimated", "--queue", "--task-model", "stand-in")
            wait_for(lambda: site.value(_DONE), "the first estimate", 300)
            with crowd(site.port, studies, PEOPLE, pause=0.3, doubles=0.1) as record:

                def survive(fault: str, cause: Callable[[], object]) -> None:
                    saves_go_on(record)
                    done, failures = site.value(_DONE), len(record.failures)
                    assert done < SENTENCES, f"the run was over before: {fault}"
                    cause()
                    saves_go_on(record)
                    print(f"{fault}: {len(record.failures) - failures} requests were repeated")

                def without_broker() -> None:
                    failures = len(record.failures)
                    stack.redis.stop(signal.SIGKILL)
                    saves_go_on(record, 100)
                    assert len(record.failures) == failures, "annotation needed the broker"
                    stack.redis.start()

                survive("kill -9 a worker in mid-sentence", lambda: _kill_worker(site, workers))
                survive("kill -9 the web server", lambda: crash(web))
                survive("flush Redis", Redis("127.0.0.1", stack.redis_port).flushall)
                survive("restart PostgreSQL", lambda: _restart(stack.postgres))
                survive("kill -9 PostgreSQL", lambda: crash(stack.postgres))
                survive("stop Redis", without_broker)
            state = "SELECT state FROM sensitivity_run"
            wait_for(lambda: site.value(state) == "finished", "the run to finish by itself", 400)
        conclude(site, record, *_audit_run(site))
        print(f"The run finished by itself: {SENTENCES} estimates, and the poison set aside.")


def _kill_worker(site: Site, workers: Server) -> None:
    (busy := site.folder / BUSY).unlink()
    wait_for(busy.exists, "a worker to begin a sentence")
    pid = int(busy.read_text())
    assert pid in family(workers.process.pid)
    os.kill(pid, signal.SIGKILL)


def _restart(server: Server) -> None:
    server.stop()
    time.sleep(2)
    server.start()


def _audit_run(site: Site) -> list[str]:
    found = []
    rows = site.sql(
        "SELECT text, state, attempts, sensitivity,"
        " (SELECT sum(variance) FROM sensitivity_block WHERE estimate_id = estimate.id)"
        " FROM sensitivity_estimate estimate"
        " JOIN sensitivity_sentence sentence ON sentence.id = sentence_id"
    )
    for text, state, attempts, sensitivity, blocks in rows:
        # One word decides the label, and half the neighbours lose it: one block of variance 1.
        expected = ("failed", None, None) if POISON in text else ("done", 1, 1)
        if (state, sensitivity, blocks) != expected or attempts > 3:
            found.append(f"“{text}” is {state} after {attempts} tries: {sensitivity}, {blocks}")
    return found


def disk() -> None:
    """Fills a small file system in memory, which no other process can see."""
    if not os.environ.get(_OWN_MOUNTS):
        as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        again = [sys.executable, "-u", "-m", "benchmarks.server.faults", "disk"]
        env = os.environ | {_OWN_MOUNTS: "1"}
        if subprocess.call(["unshare", "--mount", *as_user, *again], env=env):
            raise SystemExit("FAILED: the full disk. It needs `unshare --mount` to be allowed.")
        return
    with scratch() as small:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=150m", "tmpfs", small], check=True)
        try:
            with scratch() as folder:
                _fill("SQLite", Site(folder, FLIPWISE_DATA_DIR=f"{small}/data"), small, None)
            with production(small) as stack:
                _fill("PostgreSQL", stack.site("disk"), small, stack.postgres)
        finally:
            subprocess.run(["umount", "--lazy", small], check=True)


def _fill(name: str, site: Site, small: Path, postgres: Server | None) -> None:
    studies, ballast = prepare(site), small / "ballast"
    with (
        site.web(*(("--processes", 1) if postgres else ("--workers", 0))),
        crowd(site.port, studies, PEOPLE, pause=0.3) as record,
    ):
        saves_go_on(record)
        try:
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**16))
            wait_for(lambda: len(record.failures) >= 3 * PEOPLE, "errors from the full disk")
        finally:
            ballast.unlink()
        if postgres and postgres.process.poll() is not None:  # it stops if its log cannot grow
            postgres.start()
        saves_go_on(record)
    print(f"A full disk under {name} gave these answers: {dict(Counter(record.failures))}")
    conclude(site, record)


if __name__ == "__main__":
    run_parts(__doc__, outages=outages, disk=disk)
