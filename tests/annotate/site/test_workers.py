import os

import pytest

from annotate.site import workers


@pytest.mark.parametrize(
    ("quota", "count", "threads"),
    [(None, 3, "5"), ("max 100000", 2, "8"), ("400000 100000", 2, "2"), ("50000 100000", 1, "1")],
)
def test_workers_divide_the_cores_that_they_may_use(quota, count, threads, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    monkeypatch.setattr(workers, "CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        workers.CPU_QUOTA.write_text(quota)
    assert [child.arguments[-1] for child in workers.worker_processes(count)] == [threads] * count
