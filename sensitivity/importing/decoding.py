"""From bytes to lines of characters, never with a replacement character."""

import codecs
import io
import re

from sensitivity.importing.limits import MAX_LINES, check_limit
from sensitivity.importing.results import ReadError, listing, quote

_BYTE_ORDER_MARKS = {  # UTF-32's begins with UTF-16's, so it comes first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_OTHER_FILES = {
    b"\x1f\x8b": "a gzip archive. Unpack it first",
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as plain .xlsx or CSV",
    b"%PDF-": "a PDF document. Save the texts as CSV",
    b"PAR1\x15": "a Parquet file. Save it as CSV or JSON Lines",
}
_CHOOSE = "Choose the file's encoding, or save it as UTF-8."


def decode(data: bytes, encoding: str | None) -> tuple[str, str, list[str]]:
    """The characters, the encoding that gave them, and notices."""
    for signature, advice in _OTHER_FILES.items():
        if data.startswith(signature):
            raise ReadError(f"This is {advice}.")
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None)
    chosen = encoding or marked or _guess_encoding(data)
    try:
        if marked and not codecs.lookup(chosen).name.startswith(marked):
            raise ReadError(f"The file's byte-order mark says {marked}, not {chosen}.")
        content = data.decode(chosen).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = _count_lines(error.object[: error.start].decode(chosen, "ignore"))
        raise ReadError(
            f"Line {line} is not valid {chosen} (byte 0x{error.object[error.start]:02X}). {_CHOOSE}"
        ) from None
    except (LookupError, ValueError):
        raise ReadError(
            f"{quote(chosen)} is not a known encoding. Try utf-8, utf-16 or windows-1252."
        ) from None
    check_limit(_count_lines(content), MAX_LINES, "lines")
    if encoding or chosen != "windows-1252":
        return content, chosen, []
    lines = [number for number, line in enumerate(split_lines(content), 1) if not line.isascii()]
    notice = "The file is not UTF-8 and was read as Windows-1252. Check the accents on these lines"
    return content, chosen, [f"{notice}: {listing(lines)}."]


def split_lines(content: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, this leaves U+0085 and U+2028 in the text."""
    return io.StringIO(content, newline="").readlines()


def _count_lines(content: str) -> int:
    return content.count("\n") + content.count("\r") - content.count("\r\n") + 1


def _guess_encoding(data: bytes) -> str:
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if abs(even - odd) > 1 + len(head) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    valid = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(valid.encode())
    if not stray_bytes:
        return "utf-8"
    # Windows-1252 accepts nearly any bytes, so it must be plausible: western text seldom forms a
    # UTF-8 sequence by chance, and seldom has three accented letters in a row.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", data)))
    sequences = len(valid) - len(valid.encode("ascii", "ignore"))
    if sequences * 10 > stray_bytes or in_runs * 2 > stray_bytes:
        return "utf-8"  # which fails, and so names the line
    return "windows-1252"
