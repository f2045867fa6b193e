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
from sensitivity.runs import spending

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
        dataset = datasets.dataset_for(given.pop("name"), task, request.user, given.pop("language"))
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
            "remarks": [*map(str, reading.notices), *plan.notices, *problems],
        }
        return Response(shapes.ImportedSerializer(result).data, 201)

    @_answers(shapes.SentenceSerializer(many=True))
    @action(detail=True)
    def sentences(self, request: Request, pk: str) -> Response:
        sentences = self.get_object().sentences.select_related("label")
        return self.page_of(sentences, shapes.SentenceSerializer)


@extend_schema_view(
    list=_answers(shapes.RunSerializer(many=True)), retrieve=_answers(shapes.RunDetailSerializer)
)
class Runs(Resource):
    model = Run

    def get_serializer_class(self) -> Any:
        return shapes.RunSerializer if self.action == "list" else shapes.RunDetailSerializer

    @_answers(shapes.RunSerializer, 201, shapes.NewRunSerializer)
    def create(self, request: Request) -> Response:
        """Start a run on the workers."""
        plan, limit = self._plan(request)
        return Response(shapes.RunSerializer(runs.start_run(plan, limit=limit)).data, 201)

    @_answers(shapes.ForecastSerializer, 200, shapes.NewRunSerializer)
    @action(detail=False, methods=["post"])
    def forecast(self, request: Request) -> Response:
        """What such a run would ask of endpoints. Nothing is started."""
        plan, limit = self._plan(request)
        ids = runs.sentence_ids(plan, limit)
        demands = spending.of_run(plan, ids)
        found = {
            "sentences": len(ids),
            "calls": sum(demand.calls for demand in demands.values()),
            "tokens": sum(demand.tokens for demand in demands.values()),
            "remarks": spending.notices(plan, demands),
        }
        return Response(shapes.ForecastSerializer(found).data)

    def _plan(self, request: Request) -> tuple[Run, int | None]:
        given = validated(shapes.NewRunSerializer, request)
        dataset = by_name(Dataset, given.pop("dataset"), request.user)
        limit = given.pop("limit", None)
        return runs.plan_run(dataset, **given), limit

    @_answers(shapes.RunDetailSerializer)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop, keeping what is done."""
        runs.stop_run(self.get_object())
        return self.retrieve(request)

    @_answers(shapes.RunDetailSerializer, 200, shapes.CapSerializer)
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: str) -> Response:
        """Go on, and retry failed sentences. A body may give a new cap."""
        run = self.get_object()
        is_json = request.content_type.startswith("application/json")
        runs.resume_run(run, **(validated(shapes.CapSerializer, request) if is_json else {}))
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
