"""Downloads."""

from collections.abc import Iterable

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

_TYPES = {"csv": "text/csv; charset=utf-8", "zip": "application/zip", "gz": "application/gzip"}


def attachment(filename: str, chunks: Iterable[str | bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        chunks,
        content_type=_TYPES.get(filename.rpartition(".")[2], "text/plain; charset=utf-8"),
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )
