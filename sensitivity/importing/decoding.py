"""From bytes to lines of characters, never with a replacement character."""

import codecs
import io
import re
from itertools import islice

import chardet

from sensitivity.importing.limits import MAX_FILE_BYTES, MAX_LINES, check_limit
from sensitivity.importing.results import Notice, NoticeCode, ReadError, listing, quote

# Windows-1252 is the only code page, since a few accents cannot tell one code page from another.
_CANDIDATES = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
)
_NAMES = {"ascii": "utf-8", "utf-8-sig": "utf-8", "cp1252": "windows-1252"}
"""What people call the candidates."""
_WORD_BEYOND_ASCII = re.compile(r"[A-Za-z]{0,20}+[^\0-\x7f][A-Za-z\x80-\U0010ffff]{0,19}")
_OTHER_FILES = {
    b"\x1f\x8b": "a gzip archive. Unpack it first",
    b"x\x9c": "a compressed file, such as spaCy's DocBin. Save it as JSON Lines",
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as plain .xlsx or CSV",
    b"%PDF-": "a PDF document. Save the texts as CSV",
    b"PAR1\x15": "a Parquet file, and not text",
}
_CHOOSE = "Choose the file's encoding, or save it as UTF-8."


def decode(data: bytes, encoding: str | None) -> tuple[str, str, list[str]]:
    """The characters, the encoding that gave them, and notices."""
    for signature, advice in _OTHER_FILES.items():
        if data.startswith(signature):
            raise ReadError(f"This is {advice}.")
    chosen = encoding or _detect(data)
    try:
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
    is_unicode = codecs.lookup(chosen).name.startswith("utf")
    if is_unicode or content.isascii():
        return content, chosen, []
    notice = (
        f"Check that {chosen} gives the right letters: {listing(_sample(content), 20)}. "
        "If it does not, choose the file's encoding, or save it as UTF-8."
    )
    return content, chosen, [Notice(notice, NoticeCode.ENCODING)]


def read_as(encoding: str | None) -> list[str]:
    """The remark that names a file's encoding. A workbook has none."""
    return [f"Read as {encoding}."] if encoding else []


def split_lines(content: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, this leaves U+0085 and U+2028 in the text."""
    return io.StringIO(content, newline="").readlines()


def _count_lines(content: str) -> int:
    return content.count("\n") + content.count("\r") - content.count("\r\n") + 1


def _detect(data: bytes) -> str:
    found = chardet.detect(
        data, include_encodings=_CANDIDATES, max_bytes=MAX_FILE_BYTES, compat_names=False
    )
    name = found["encoding"] or "utf-8"  # chardet names none for text with many control characters
    return _NAMES.get(name, name)


def _sample(content: str) -> list[str]:
    """Words that each show a new character, so that the right ones do not crowd out the wrong."""
    words, seen = [], set[str]()
    found = (
        (number, match[0])
        for number, line in enumerate(split_lines(content), 1)
        if not line.isascii()
        for match in _WORD_BEYOND_ASCII.finditer(line)
    )
    for number, word in islice(found, 100_000):
        if new := {letter for letter in word if not letter.isascii()} - seen:
            seen |= new
            words.append(f"{quote(word)} (line {number})")
    return words
