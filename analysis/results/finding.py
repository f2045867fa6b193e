"""A study's main result, in the words and with the figure that its report would have."""

from dataclasses import asdict

from analysis.reporting import evidence
from analysis.reporting.data import Options
from analysis.reporting.document import Section
from analysis.reporting.sections import flips, rewrites
from analysis.results.agreement import document_on
from analysis.results.regression import require_something_to_fit
from analysis.results.report_data import gather
from annotate.models import Study


def main_sections(study: Study) -> list[Section]:
    """Raises AnalysisError, which says what is missing, while there is nothing to find."""
    if study.kind == Study.Kind.LABEL:
        return [section for section in document_on(study).sections if section.answer]
    data = gather([study], [], Options())
    found = evidence.gather(data)
    if len(data.flips) and not found.has_estimates:
        return [rewrites.section(found)]
    require_something_to_fit(data.flips)
    return [flips.section(found, flips.attempt(data.flips, **asdict(data.options)))]
