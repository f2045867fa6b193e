"""The admin's pages for results and downloads."""

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header

from analysis.exports import TABLES, Scope
from analysis.exports.csv_files import csv_lines
from analysis.fitting import fit_studies
from analysis.stats.errors import AnalysisError
from annotate.models import Study
from sensitivity.models import Dataset

may_read_answers = permission_required("annotate.view_study", raise_exception=True)


@may_read_answers
def download(
    request: HttpRequest, pk: int, table: str, model: type[Dataset | Study]
) -> StreamingHttpResponse:
    if table not in TABLES:
        raise Http404
    source: Dataset | Study = get_object_or_404(model, pk=pk)  # type: ignore[assignment]
    excel = "excel" in request.GET
    lines = csv_lines(TABLES[table].columns, TABLES[table].rows(Scope(source)), excel=excel)
    filename = f"{source}-{table}{'-excel' if excel else ''}.csv"
    return StreamingHttpResponse(
        lines,
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )


@may_read_answers
def regression(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    context = {**admin.site.each_context(request), "title": "Regression", "study": study}
    try:
        context["fit"] = fit_studies([study])
    except AnalysisError as error:
        context["explanation"] = str(error)
    return render(request, "analysis/regression.html", context)
