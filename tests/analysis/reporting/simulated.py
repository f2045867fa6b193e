"""A simulated project whose answers are known: every effect that the report looks for is there."""

import numpy as np
import pandas as pd

from analysis.reporting.data import ReportData


def project(tasks=("reviews",), size=120, seed=0):
    rng = np.random.default_rng(seed)
    sentences, estimates, predictions, flips, rewrites, runs = [], [], [], [], [], {}
    for rank, task in enumerate(tasks):
        settings = {"sampler": "small-lm", "task_model": "strong", "preset": "fast", "seed": 0}
        runs[str(rank + 1)] = settings
        for index in range(size):
            item, length, mixed = rank * size + index, int(rng.integers(6, 25)), rng.random()
            value = rng.gamma(3, 0.25) + mixed + 0.5 * rank
            about = {"item": item, "task": task}
            label = rng.choice(
                ["good", "bad"], p=[0.5 + 0.03 * (rank % 3), 0.5 - 0.03 * (rank % 3)]
            )
            sentences.append(
                about | {"label": label, "length": length, "dispersion": None if rank else mixed}
            )
            word = int(rng.integers(length - 2))
            by_word = [0.9 if i in (word, word + 1) else 0.1 * rng.random() for i in range(length)]
            measured = {"sensitivity": value, "confirmed": 0.7 * value + 0.2 * rng.random()}
            estimate = about | measured | {"run": rank + 1, "chosen": True}
            estimate |= {"singleton": value * rng.random(), "blocks": [[word, word + 1]]}
            estimates.append(estimate | {"word_sensitivity": [*by_word[:-1], None]})
            if not rank:
                again = {"run": 99, "chosen": False, "sensitivity": value + rng.uniform(0, 0.6)}
                estimates.append(estimate | again)
                runs["99"] = settings | {"seed": 1}
            for model, slope in (("bag of embeddings", 1.3), ("strong", 0.5)):
                correct = rng.logistic(3.4 - slope * value) > 0
                predictions.append({"item": item, "model": model, "correct": correct})
            for person in rng.choice(12, 3, replace=False):
                who = {"annotator": f"{task}-{person}", "item": item, "simulated": True}
                count = 1 + rng.poisson(np.exp(-0.9 + 0.5 * value + 0.06 * person))
                counts = {"flips": count, "confirmed_flips": rng.binomial(count, 0.7)}
                flips.append(about | measured | who | counts | {"length": length, "forced": 1})
                changed = word if rng.random() < 0.5 else rng.integers(length - 1)
                rewrites.append(who | {"words": str(changed)})
    frames = map(pd.DataFrame, (flips, rewrites, sentences, estimates, predictions))
    return ReportData("A simulated project", *frames, runs=runs, about={"Made": "today"})
