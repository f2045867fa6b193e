"""The estimates of a whole table, as a data frame."""

import os
import warnings
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from sensitivity.engine.errors import TextError
from sensitivity.engine.text import Text
from sensitivity.estimator import WORDS_AT_ONCE, in_groups
from sensitivity.library.estimates import TextEstimate
from sensitivity.library.loading import Loaded, load
from sensitivity.library.resuming import Progress
from sensitivity.library.tasks import TaskName, as_text, named_task
from sensitivity.task_files.definition import Definition

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = ("sensitivity", "confirmed", "confirmed_low", "confirmed_high", "margin", "singleton")
_COUNTS = ("left_out", "calls", "scout_flips", "scout_only_flips", "item", "run")
COLUMNS = (
    *("text", "text_pair", "label", "prediction", *_FIGURES, "error", "word_sensitivity"),
    *("segment_shares", "preset", "seed", "sampler", "task_model", "scout", *_COUNTS),
)
"""Those of the `estimates` export. `item` and `run` are ids in a database, and so are empty."""
_WORDS_ON_A_CPU = 40
"""Fewer words at once fill a CPU's batches too, and the bar moves more often."""


def sensitivity_table(
    data: Any,
    text: Hashable = None,
    text_pair: Hashable = None,
    *,
    label: Hashable = None,
    task: TaskName | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: bool = True,
    keep_estimates: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """Estimate each row of a data frame, a series, a Hugging Face data set or a list.

    The result has the same index. A row that fails is kept, with its reason under `error`.
    Estimates are saved to the file `resume` as they are made, and those in it are not made again.
    `keep_estimates` adds a column `estimate` of objects that draw themselves.
    The other options are those of `block_sensitivities`.
    """
    import pandas as pd  # slow to import, and the other calls do without it

    from sensitivity.library.frames import respelt, rows_of

    definition = None if task is None else named_task(task)
    rows = rows_of(data, (text, text_pair, label), pair=definition.is_pair if definition else None)
    parsed = [_parsed(one, definition) for one in rows.texts]
    texts = list(dict.fromkeys(one for one in parsed if isinstance(one, Text)))
    loaded = load(texts, definition, **options)
    found = _estimate(texts, loaded, resume, progress=progress, keep=keep_estimates)
    loaded.warn_of_replies()

    aliases = {one.name: one.spellings for one in definition.labels} if definition else {}
    labels = respelt(rows.labels, aliases or {name: [] for name in loaded.labels})
    setup = {role: name for role, name in loaded.names.items() if name}
    common = {"seed": loaded.estimator.settings.seed, **setup}
    records = [
        _as_given(given) | {"label": name} | common | (found.get(one) or _columns(one, keep=False))
        for given, one, name in zip(rows.texts, parsed, labels, strict=True)
    ]
    frame = pd.DataFrame(records, rows.index, [*COLUMNS, *["estimate"] * keep_estimates])
    if errors := [record["error"] for record in records if "error" in record]:
        warnings.warn(
            f"{len(errors):,} of {len(records):,} rows have no estimate, and the column `error` "
            f"says why. The first: {errors[0]}",
            stacklevel=2,
        )
    return frame.astype(dict.fromkeys(_FIGURES, "float64") | dict.fromkeys(_COUNTS, "Int64"))


def _parsed(given: object, task: Definition | None) -> Text | TextError:
    import pandas as pd

    if any(pd.isna(cell) is True for cell in _as_given(given).values()):
        return TextError("The text is missing.")
    try:
        return as_text(given, task)
    except TextError as error:
        return error


def _as_given(text: object) -> dict[str, Any]:
    if isinstance(text, Text):
        text = text.strings
    cells = text if isinstance(text, tuple | list) else [text]
    return dict(zip(("text", "text_pair"), cells, strict=False))


def _estimate(
    texts: list[Text],
    loaded: Loaded,
    resume: str | os.PathLike[str] | None,
    *,
    progress: bool,
    keep: bool,
) -> dict[object, dict[str, Any]]:
    """Each text's columns. Its neighbours are let go unless they are to be kept."""
    from tqdm import tqdm

    saved, wanted = None if resume is None else Progress(resume, loaded), set(texts)
    earlier = saved.earlier() if saved else ()
    found: dict[object, dict[str, Any]] = {
        text: _columns(estimate, keep=keep) for text, estimate in earlier if text in wanted
    }
    on_gpu = loaded.estimator.provenance.device not in ("", "cpu")
    left = [text for text in texts if text not in found]
    with tqdm(total=len(texts), initial=len(found), unit="text", disable=not progress) as bar:
        for group in in_groups(left, WORDS_AT_ONCE if on_gpu else _WORDS_ON_A_CPU):
            outcomes = list(map(loaded.described, loaded.estimator.estimate_each(group), group))
            if saved:
                saved.add(one for one in outcomes if isinstance(one, TextEstimate))
            for text, outcome in zip(group, outcomes, strict=True):
                found[text] = _columns(outcome, keep=keep)
            bar.update(len(group))
    return found


def _columns(outcome: object, *, keep: bool) -> dict[str, Any]:
    if not isinstance(outcome, TextEstimate):
        return {"error": str(outcome)}
    same = (*_FIGURES[1:], "prediction", "word_sensitivity", "segment_shares", "left_out", "calls")
    scouted = outcome.scout_flips
    return {name: getattr(outcome, name) for name in same} | {
        "sensitivity": outcome.value,
        "scout_flips": scouted and scouted.judged,
        "scout_only_flips": scouted and scouted.alone,
        "estimate": outcome if keep else None,
    }
