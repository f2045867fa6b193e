"""What a report is made of, and its HTML: no scripts, and nothing fetched from anywhere."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.reporting.figures import Figure
from analysis.reporting.tables import ReportTable

SIMULATED = "Simulated data"


@dataclass(frozen=True)
class Finding:
    """A plain sentence that says what an analysis shows."""

    text: str


@dataclass(frozen=True)
class Caution:
    """What limits a result, or why there is none."""

    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Download:
    name: str
    content: str
    about: str
    command: str = ""


#: A string is a paragraph.
Block = str | Finding | Caution | Heading | ReportTable | Figure | Download


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    #: The section's answer in one sentence, or what would fill it. Also shown in the summary.
    answer: str = ""
    #: Whether simulated participants are behind it, which its tables and figures then say.
    simulated: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    #: Names and values shown under the title.
    about: dict[str, str] = field(default_factory=dict)

    def as_html(self) -> str:
        environment = Environment(
            loader=PackageLoader("analysis.reporting"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters.update(data_uri=data_uri, kind=lambda block: type(block).__name__)
        return environment.get_template("report.html").render(document=self, simulated=SIMULATED)


def data_uri(content: str | bytes, media_type: str) -> str:
    data = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{b64encode(data).decode()}"
