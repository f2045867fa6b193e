"""Estimates as things to look at."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from django.template.loader import render_to_string

from sensitivity.engine.text import Text
from sensitivity.models import Block, Estimate
from sensitivity.models.tasks import likeliest

_HEAT_LEVELS = 5
"""admin.css has a shade for each."""
_WIDTH, _HEIGHT = 480, 100


def heat_map(text: Text, values: Sequence[float]) -> str:
    """Each word, shaded by a value from 0 to 1."""
    words = zip(text.words, values, strict=False)
    shaded = [(word, value, round(min(value, 1) * _HEAT_LEVELS)) for word, value in words]
    return render_to_string("sensitivity/heat.html", {"words": shaded})


def packing(estimate: Estimate) -> str:
    """Each real block, with a few neighbours that change the prediction, and the others folded."""
    labels = list(estimate.run.dataset.task.labels.all())
    words = estimate.sentence.as_text.words
    blocks = []
    for block in estimate.blocks.real().prefetch_related("neighbours").order_by("-variance"):
        neighbours = [(one, likeliest(labels, one.scores)) for one in block.neighbours.all()]
        flipping = {one.strings: label for one, label in neighbours if label != estimate.prediction}
        blocks.append(
            {
                "block": block,
                "words": [(word, index in block.words) for index, word in enumerate(words)],
                "flipping": list(flipping.items())[:3],
                "neighbours": neighbours,
            }
        )
    unlisted = estimate.blocks.count() - len(blocks)
    context = {"blocks": blocks, "unlisted": unlisted, "least": Block.LEAST_REAL_VARIANCE}
    return render_to_string("sensitivity/packing.html", context)


def histogram(values: Sequence[float]) -> str:
    top = max(ceil(max(values, default=0)), 1)
    counts, edges = np.histogram(
        values, bins=top * max(20 // top, 1) if top < 40 else 40, range=(0, top)
    )
    width = _WIDTH / len(counts)
    bars = [
        {
            "x": f"{index * width:.1f}",
            "width": f"{width - 1:.1f}",
            "y": f"{_HEIGHT - (height := _HEIGHT * count / max(counts)):.1f}",
            "height": f"{height:.1f}",
            "title": f"{count} from {edges[index]:.2f} to {edges[index + 1]:.2f}",
        }
        for index, count in enumerate(counts)
        if count
    ]
    ticks = [(f"{_WIDTH * at / top:.0f}", at) for at in range(0, top + 1, ceil(top / 10))]
    context = {"bars": bars, "ticks": ticks, "most": max(counts)}
    return render_to_string("sensitivity/histogram.html", context)
