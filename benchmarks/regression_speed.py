"""CPU time and memory of the flips regression, beside lme4 and glmmTMB where R is installed.

    python -m benchmarks.regression_speed [--rscript PATH] [--limit CPU_SECONDS]

Set OMP_NUM_THREADS=1. Times leave out starting up and reading the file. Flipwise's includes the
likelihood-ratio test, a second fit that R is not asked for.
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.stats.power import Effect, Layout, simulate_study
from analysis.stats.regression import regress

DESIGNS = [(30, Layout(30, items=300), 5), (2000, Layout(50, items=5000), 1)]
_R = """
a <- commandArgs(TRUE); d <- read.csv(a[1]); fitter <- getExportedValue(a[2], a[3])
f <- flips ~ sensitivity + length + (1 | item) + (1 | annotator)
best <- Inf
for (i in seq_len(as.integer(a[4])))
  best <- min(best, sum(system.time(s <- coef(summary(fitter(f, d, family = poisson))))[1:2]))
if (is.list(s)) s <- s$cond
cat(best, s["sensitivity", 1:2])
"""


def ours(path: Path, repeats: int) -> str:
    frame, times = pd.read_csv(path), []
    for _ in range(repeats):
        start = time.process_time()
        slope = regress(frame).coefficients["sensitivity"]
        times.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{line(min(times), slope.estimate, slope.se)}  peak {peak:.0f} MB"


def theirs(rscript: str, path: Path, function: str, repeats: int, limit: int) -> str:
    done = subprocess.run(
        [rscript, "-e", _R, str(path), *function.split("::"), str(repeats)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
    )
    if done.returncode < 0:
        return f"stopped by signal {-done.returncode}; the limit was {limit} CPU-s"
    return done.stderr.strip() if done.returncode else line(*map(float, done.stdout.split()))


def line(seconds: float, estimate: float, se: float) -> str:
    return f"{seconds:8.3f} CPU-s  slope {estimate:.5f}  SE {se:.5f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    parser.add_argument("--limit", type=int, default=250, help="for each fit in R")
    options = parser.parse_args()
    for annotators, layout, repeats in DESIGNS:
        study = simulate_study(Effect(forced=False), layout, annotators, np.random.default_rng(0))
        print(f"{len(study):,} simulated rows, {annotators:,} annotators, {layout.items:,} items")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "flips.csv")
            study.to_csv(path, index=False)
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # for its own peak memory
                print(f"  {'Flipwise':17}", fresh.submit(ours, path, repeats).result(), flush=True)
            for function in ("glmmTMB::glmmTMB", "lme4::glmer") if options.rscript else ():
                result = theirs(options.rscript, path, function, repeats, options.limit)
                print(f"  {function:17}", result, flush=True)


if __name__ == "__main__":
    main()
