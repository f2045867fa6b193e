"""Crashing servers under a crowd, and checking afterwards that nothing was lost."""

from pathlib import Path

from testbed.crowd import MARK, Record
from testbed.services import Server, wait_for
from testbed.stack import Site, family, kill


def prepare(site: Site) -> list[str]:
    site.add_dataset("reviews", 200)
    site.sql("UPDATE sensitivity_task SET task_model = ''")  # so that no rewrite is scored
    return [site.add_study("reviews", kind) for kind in ("flip", "label")]


def saves_go_on(record: Record, count: int = 30) -> None:
    wanted = record.saves + count
    wait_for(lambda: record.saves >= wanted, "further saves")


def crash(server: Server) -> None:
    processes = family(server.process.pid)
    kill(server)
    # The old processes hold the port, and PostgreSQL's shared memory, until they are gone.
    wait_for(lambda: not any(Path(f"/proc/{pid}").exists() for pid in processes), "their end")
    server.start()


def conclude(site: Site, record: Record, *problems: str) -> None:
    log = site.log.read_text()
    found = [*problems, *record.audit(site)]
    if any(private in log for private in (MARK, *record.tokens)):
        found.append("the log holds a token or an answer")
    if "500" in record.failures:
        found.append("an outage was answered with 500, not 503")
    if found:
        raise SystemExit("\n".join([log[-6000:], "FAILED:", *found]))
    print(f"{record.saves:,} saves were acknowledged, and each is stored exactly once.")
