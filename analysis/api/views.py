from collections.abc import Callable
from typing import Any, TypeVar

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.api import serializers as shapes
from analysis.api.base import ERRORS, Exported, Resource
from annotate.api.bodies import validated
from annotate.design import files, studies
from annotate.models import Study
from sensitivity import datasets, runs
from sensitivity.access import by_name
from sensitivity.errors import FlipwiseError
from sensitivity.files import toml_files
from sensitivity.importing.options import ReadOptions
from sensitivity.importing.sentences import MAX_FILE_BYTES
from sensitivity.models import Dataset, Run, Task

_PROBLEMS_SHOWN = 20
View = TypeVar("View", bound=Callable[..., Any])


def _answers(shape: Any, status: int = 200, request: Any = None) -> Callable[[View], View]:
    return extend_schema(request=request, responses={status: shape, **ERRORS})


@extend_schema_view(
    list=_answers(shapes.DatasetSerializer(many=True)), retrieve=_answers(shapes.DatasetSerializer)
)
class Datasets(Exported):
    model = Dataset
    serializer_class = shapes.DatasetSerializer
    parser_classes = [MultiPartParser]

    @_answers(shapes.ImportedSerializer, 201, shapes.UploadSerializer)
    def create(self, request: Request) -> Response:
        """Import a file into a new data set or an existing one."""
        given = validated(shapes.UploadSerializer, request)
        file, skip_bad = given.pop("file"), given.pop("skip_bad_rows")
        task = by_name(Task, given.pop("task"))
        dataset = datasets.dataset_for(given.pop("name"), task, request.user)
        for name, value in given.items():
            if name.endswith("_column") and value.isdecimal() and len(value) < 10:
                given[name] = int(value)
        data = file.read(MAX_FILE_BYTES + 1)
        reading = datasets.read_for(dataset.task, data, file.name, ReadOptions(**given))
        plan = datasets.import_sentences(dataset, reading, skip_bad=skip_bad)
        problems = list(map(str, plan.problems))
        if not dataset.pk or (problems and not skip_bad):
            raise FlipwiseError(" ".join(["Nothing was imported.", *problems[:_PROBLEMS_SHOWN]]))
        result = {
            "dataset": dataset,
            "imported": len(plan.new),
            "already_present": len(plan.present),
            "encoding": reading.options.encoding,
            "remarks": [*map(str, reading.notices), *problems],
        }
        return Response(shapes.ImportedSerializer(result).data, 201)

    @_answers(shapes.SentenceSerializer(many=True))
    @action(detail=True)
    def sentences(self, request: Request, pk: str) -> Response:
        sentences = self.get_object().sentences.select_related("label")
        return self.page_of(sentences, shapes.SentenceSerializer)


@extend_schema_view(
    list=_answers(shapes.RunSerializer(many=True)), retrieve=_answers(shapes.RunSerializer)
)
class Runs(Resource):
    model = Run
    serializer_class = shapes.RunSerializer

    @_answers(shapes.RunSerializer, 201, shapes.NewRunSerializer)
    def create(self, request: Request) -> Response:
        """Start a run on the workers."""
        given = validated(shapes.NewRunSerializer, request)
        dataset, limit = (
            by_name(Dataset, given.pop("dataset"), request.user),
            given.pop("limit", None),
        )
        run = runs.start_run(runs.plan_run(dataset, **given), limit=limit)
        return Response(shapes.RunSerializer(run).data, 201)

    @_answers(shapes.RunSerializer)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop, keeping what is done."""
        runs.stop_run(self.get_object())
        return self.retrieve(request)

    @_answers(shapes.RunSerializer)
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: str) -> Response:
        """Go on, and retry failed sentences."""
        runs.resume_run(self.get_object())
        return self.retrieve(request)

    @_answers(shapes.EstimateSerializer(many=True))
    @action(detail=True)
    def estimates(self, request: Request, pk: str) -> Response:
        estimates = self.get_object().estimates.select_related("prediction")
        return self.page_of(estimates, shapes.EstimateSerializer)


@extend_schema_view(
    list=_answers(shapes.StudySerializer(many=True)),
    retrieve=_answers(shapes.StudyDetailSerializer),
)
class Studies(Exported):
    model = Study

    def get_serializer_class(self) -> Any:
        return shapes.StudySerializer if self.action == "list" else shapes.StudyDetailSerializer

    @_answers(shapes.StudyDetailSerializer, 201, shapes.NewStudySerializer)
    def create(self, request: Request) -> Response:
        """Create a study from the text of a study file."""
        given = validated(shapes.NewStudySerializer, request)
        document = toml_files.parse(given["toml"].encode(), "utf-8")
        study, _remarks = files.create_from(document, given["state"], request.user)
        return Response(self.get_serializer(study).data, 201)

    @_answers(shapes.StudyDetailSerializer, 200, shapes.StateSerializer)
    @action(detail=True, methods=["put"])
    def state(self, request: Request, pk: str) -> Response:
        """Open, pause or close it."""
        studies.set_state(self.get_object(), validated(shapes.StateSerializer, request)["state"])
        return self.retrieve(request)
