"""The admin's pages for results and downloads."""

from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from analysis.exports import TABLES, Scope
from analysis.exports.contrast_set import contrast_set
from analysis.fitting import fit_studies
from analysis.labelling import report_on
from analysis.stats.errors import AnalysisError
from annotate.models import Study
from sensitivity.admin.files import attachment
from sensitivity.csv_files import csv_lines
from sensitivity.errors import FlipwiseError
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
    return attachment(filename, lines)


@may_read_answers
def regression(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    context = {**admin.site.each_context(request), "title": "Regression", "study": study}
    try:
        context["fit"] = fit_studies([study])
    except AnalysisError as error:
        context["explanation"] = str(error)
    return render(request, "analysis/regression.html", context)


@may_read_answers
def agreement(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        return HttpResponse(report_on(get_object_or_404(Study, pk=pk)))
    except FlipwiseError as error:
        messages.warning(request, str(error))
        return redirect("admin:annotate_study_change", pk)


@may_read_answers
def contrast(request: HttpRequest, pk: int) -> HttpResponseBase:
    try:
        found = contrast_set(get_object_or_404(Study, pk=pk))
    except FlipwiseError as error:
        messages.warning(request, str(error))
        return redirect("admin:annotate_study_change", pk)
    return attachment(f"{found.study}-contrast-set.zip", [found.as_zip()])
