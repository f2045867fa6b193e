"""CPU time of the exact measures on random functions: python -m benchmarks.boolean_measures"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from sensitivity import boolean
from sensitivity.boolean.fourier import MAX_PROJECTION_BITS
from sensitivity.boolean.measures import MAX_BLOCK_BITS
from sensitivity.boolean.tables import MAX_BITS

# A measure, whether the distribution is uniform, its usual sizes and its limit.
CASES: list[tuple[Callable[..., object], bool, tuple[int, ...], int]] = [
    (boolean.average_block_sensitivity, True, (7, 10, 12), MAX_BLOCK_BITS),
    (boolean.average_sensitivity, True, (20,), MAX_BITS),
    (boolean.fourier_spectrum, True, (20,), MAX_BITS),
    (boolean.average_degree, True, (20,), MAX_BITS),
    (boolean.average_degree, False, (10,), MAX_PROJECTION_BITS),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limits", action="store_true", help="also the largest sizes allowed")
    limits = parser.parse_args().limits
    rng = np.random.default_rng(0)
    print("measure,distribution,bits,cpu_seconds")
    for measure, uniform, sizes, limit in CASES:
        for bits in (*sizes, limit) if limits else sizes:
            call = partial(measure, rng.choice([-1.0, 1.0], 2**bits))
            if not uniform:
                call = partial(call, rng.random(2**bits))
            start = time.process_time()
            call()
            seconds = time.process_time() - start
            print(f"{measure.__name__},{'uniform' if uniform else 'random'},{bits},{seconds:.3f}")


if __name__ == "__main__":
    main()
