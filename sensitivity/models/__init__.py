from sensitivity.models.jobs import Worker
from sensitivity.models.predictions import Prediction
from sensitivity.models.runs import Block, Estimate, Neighbour, Run
from sensitivity.models.tasks import Editable, Label, Task
from sensitivity.models.texts import Dataset, Sentence, TextOrPair
from sensitivity.models.trainings import Training

__all__ = [
    "Block",
    "Dataset",
    "Editable",
    "Estimate",
    "Label",
    "Neighbour",
    "Prediction",
    "Run",
    "Sentence",
    "Task",
    "TextOrPair",
    "Training",
    "Worker",
]
