"""Where the models that tasks, runs and trainings name are on this machine."""

import os
from pathlib import Path, PurePosixPath

from django.conf import settings

from sensitivity.backends.names import ModelName, Source
from sensitivity.backends.task_models.seen_texts import Record, record_of

TRAINED = "models"
"""The folder, within the data folder, of the models that were trained here."""


def locate_model(model: str) -> str:
    """A folder's full path, since workers have another working folder. A hub name stays as it is.

    A trained model moves with the data folder, as in a restore. Its own name is unique.
    """
    name = ModelName.of(model)
    if name.source != Source.CHECKPOINT:
        return name.source + locate_model(name.rest) if name.source == Source.PROMPT else model
    places, path = [os.path.expanduser(model)], PurePosixPath(model)  # noqa: PTH111
    if path.is_absolute() and path.parent.name == TRAINED:
        places.append(str(Path(settings.DATA_DIR, TRAINED, path.name)))
    # Not pathlib, which raises for an unknown user and for a long name.
    return next((os.path.realpath(one) for one in places if os.path.isdir(one)), model)  # noqa: PTH112


def training_record(model: str) -> Record | None:
    return record_of(locate_model(model))
