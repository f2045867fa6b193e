"""What the server costs, and how it bears a crowd.

python -m benchmarks.server.load [cost] [pooler] [scale] [crowd] [embedded]
"""

import os
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from statistics import median, quantiles

from benchmarks.server import history
from testbed.crowd import Person, Record, crowd
from testbed.services import Server, free_port, pgbouncer, wait_for
from testbed.stack import Production, Site, cpu_seconds, production, run_parts, scratch

ROUNDS, PEOPLE, SAVES, AT_ONCE = 3, 25, 30, 4
"""A round has 25 arrivals and 750 saves, from 4 clients that never pause."""


def cost() -> None:
    with production() as stack:
        for kind in ("flip", "label"):
            site = stack.site(kind)
            site.add_dataset("reviews", 1000)
            _compare(stack, {f"{kind} study, 1,000 items": (site, site.add_study("reviews", kind))})


def pooler() -> None:
    """The pooler's own time is not counted."""
    with production() as stack, pgbouncer(port := free_port(), stack.postgres_port):
        sites = {name: stack.site(name) for name in ("direct", "pooled")}
        sites["pooled"].env["DATABASE_URL"] = f"postgres://flipwise@127.0.0.1:{port}/pooled"
        for site in sites.values():
            site.add_dataset("reviews", 1000)
        _compare(stack, {name: (site, site.add_study("reviews")) for name, site in sites.items()})


def scale() -> None:
    with production() as stack:
        small, large = stack.site("small"), stack.site("large")
        small.add_dataset("reviews", 1000)
        large.add_dataset("reviews", 100_000)
        studies = small.add_study("reviews"), large.add_study("reviews")
        with large.web(), closing(Person(large.port, Record())) as first:
            first.arrive(studies[1])
            first.save()
        history.add_rewrites(large, 1_000_000)
        for site in (small, large):
            site.sql("VACUUM ANALYZE")  # or autovacuum would do it during the measurement
        large.sql("CHECKPOINT")
        _compare(
            stack,
            {
                "1,000 items": (small, studies[0]),
                "100,000 items, a million rewrites": (large, studies[1]),
            },
        )
        _memory(large, "export", "rewrites", "--study", "reviews-flip")
        _memory(large, "export", "flips", "--study", "reviews-flip")
        _memory(large, "backup", stack.folder / "backup.zip")
        _memory(stack.site("restored"), "restore", stack.folder / "backup.zip")


def _compare(stack: Production, studies: dict[str, tuple[Site, str]]) -> None:
    """The rounds alternate between the studies, so that all see the same machine."""
    costs: defaultdict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)

    @contextmanager
    def metered(web: Server, name: str, what: str, count: int) -> Iterator[None]:
        before = cpu_seconds(web), cpu_seconds(stack.postgres)
        yield
        after = cpu_seconds(web), cpu_seconds(stack.postgres)
        each = 1000 / count
        costs[name, what].append(((after[0] - before[0]) * each, (after[1] - before[1]) * each))

    with ExitStack() as servers:
        webs = {name: servers.enter_context(site.web()) for name, (site, _) in studies.items()}
        for saves in (5, *[SAVES] * ROUNDS):  # the first round only warms up
            for name, (site, study) in studies.items():
                record = Record()
                people = [Person(site.port, record) for _ in range(PEOPLE)]
                with metered(webs[name], name, "arrivals", PEOPLE):
                    _each(people, lambda person, study=study: person.arrive(study))
                with metered(webs[name], name, "saves", PEOPLE * saves):
                    _each(people, lambda person, n=saves: [person.save() for _ in range(n)])
                _each(people, Person.close)
                assert not record.failures, Counter(record.failures)
    for (name, what), (_warm_up, *rounds) in costs.items():
        totals = sorted(map(sum, rounds))
        print(
            f"{name}: {median(totals):.1f} CPU-s per 1,000 {what} ({totals[0]:.1f} to "
            f"{totals[-1]:.1f}), of which PostgreSQL {median(one for _, one in rounds):.1f}"
        )


def _each(people: list[Person], act: Callable[..., object]) -> None:
    with ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(act, people))


def _memory(site: Site, *arguments: object) -> None:
    command = site.command(*arguments)
    with subprocess.Popen(command, env=site.env, stdout=subprocess.PIPE) as process:
        lines = sum(1 for _ in process.stdout or ())
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(
        f"{' '.join(map(str, arguments[:2]))}: {lines:,} lines, {usage.ru_maxrss / 976.6:.0f} MB "
        f"at most, {usage.ru_utime + usage.ru_stime:.0f} CPU-s"
    )


def big_crowd() -> None:
    """500 people arrive within a minute and save every 10 seconds, while real models estimate."""
    with production() as stack:
        site = stack.site("crowd")
        site.add_dataset("reviews", 1000)
        study = site.add_study("reviews")
        site.run("estimate", "reviews", "--queue")
        done = "SELECT count(*) FROM sensitivity_estimate WHERE state = 'done'"
        with site.web(), site.process(site.command("worker")) as workers:
            with site.process(site.command("sweep")):
                estimated = wait_for(lambda: site.value(done), "the first estimate", 900)
                worked, load = cpu_seconds(workers), os.getloadavg()[0]
                with crowd(site.port, [study], 500, pause=10, ramp=60) as record:
                    time.sleep(150)
            print(
                f"500 participants: meanwhile {site.value(done) - estimated} sentences were "
                f"estimated, and the workers used {cpu_seconds(workers) - worked:.0f} CPU-s"
            )
        _report(site, record, load)


def embedded() -> None:
    """30 people save every second, while 100,000 sentences are imported."""
    with scratch() as folder:
        site = Site(folder)
        site.add_dataset("reviews", 1000)
        study, load = site.add_study("reviews"), os.getloadavg()[0]
        with site.web("--workers", 0), crowd(site.port, [study], 30, pause=1) as record:
            wait_for(lambda: record.saves > 60, "the first saves")
            began = time.monotonic()
            site.add_dataset("large", 100_000)
            print(f"30 participants, embedded: the import took {time.monotonic() - began:.0f} s")
            time.sleep(3)
        _report(site, record, load)


def _report(site: Site, record: Record, load_before: float) -> None:
    for kind, seconds in record.seconds.items():
        cuts = [1000 * cut for cut in quantiles(seconds, n=100, method="inclusive")]
        print(
            f"  {len(seconds):,} {kind} requests: median {cuts[49]:.0f} ms, p95 {cuts[94]:.0f}, "
            f"p99 {cuts[98]:.0f}, slowest {1000 * max(seconds):.0f}"
        )
    print(f"  load average {load_before:.1f} before and {os.getloadavg()[0]:.1f} after")
    problems = [
        *record.audit(site),
        *(f"{n} × {one}" for one, n in Counter(record.failures).items()),
    ]
    if problems:
        raise SystemExit(f"FAILED: {'; '.join(problems)}\n{site.log.read_text()[-3000:]}")
    print("  no errors, and the database holds exactly what was acknowledged")


if __name__ == "__main__":
    run_parts(__doc__, cost=cost, pooler=pooler, scale=scale, crowd=big_crowd, embedded=embedded)
