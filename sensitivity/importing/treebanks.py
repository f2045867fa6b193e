"""CoNLL-U and bracketed trees: formats that mark their own words, and annotate them."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import Any

from sensitivity.engine.text import Span
from sensitivity.importing.limits import MAX_NESTING
from sensitivity.importing.results import Entry, Problem, Row, shared

_LAYERS = ("comments", "lemmas", "upos", "xpos", "feats", "heads", "deprels")
CONLLU_COLUMNS = ("text", "sent_id", "label", *_LAYERS)
TREE_COLUMNS = ("text", "label", "constituents")
BY_WORD = frozenset(("constituents", *_LAYERS[1:]))
"""The columns that refer to words by their place."""

_spell = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # a multiword token's range, or an empty node
_TREE_TOKEN = re.compile(r"\([^() \t\r\n]*|\)|[^() \t\r\n]+")  # a no-break space is in a word


def conllu_entries(lines: Sequence[str]) -> Iterator[Entry]:
    numbered = enumerate((line.rstrip("\r\n") for line in lines), 1)
    for filled, block in groupby(numbered, key=lambda item: bool(item[1].strip())):
        if filled and (entry := _conllu_sentence(list(block))):
            yield entry


def tree_entries(lines: Sequence[str]) -> Iterator[Entry]:
    return (_tree(number, line) for number, line in enumerate(lines, 1) if line.strip())


def _conllu_sentence(block: list[tuple[int, str]]) -> Entry | None:
    comments = {}
    words: list[list[str]] = []
    for number, line in block:
        fields = line.split("\t")
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            comments[key.strip()] = value.removeprefix(" ")
        elif len(fields) != 10:
            return Problem(number, f"Expected 10 tab-separated fields, found {len(fields)}.")
        elif not _NOT_A_WORD.fullmatch(fields[0]):
            if fields[0] != str(len(words) + 1) or not fields[1].strip():
                return Problem(number, f"Expected word number {len(words) + 1} and its form.")
            words.append([*map(shared, fields)])
    start = block[0][0]
    if not words:
        return Problem(start, "The sentence has no words.") if "text" in comments else None
    _, forms, lemmas, upos, xpos, feats, heads, deprels, _, _ = map(list, zip(*words, strict=True))
    numbers = {"_": None, **{str(number): number for number in range(len(words) + 1)}}
    if not numbers.keys() >= set(heads):
        return Problem(start, "A head in this sentence is not the number of one of its words.")
    text, spans = _align(forms, comments.pop("text", "")) or _join(forms)
    cells = (text, comments.pop("sent_id", ""), comments.pop("label", ""))
    layers = (comments, lemmas, upos, xpos, feats, [numbers[head] for head in heads], deprels)
    return _row(start, cells, dict(zip(_LAYERS, layers, strict=True)), spans)


def _tree(number: int, line: str) -> Entry:
    words: list[str] = []
    constituents: list[tuple[str, int, int]] = []
    unclosed: list[tuple[str, int]] = []
    for token in _TREE_TOKEN.findall(line):
        if not unclosed and (constituents or token[0] != "("):
            return Problem(number, "Something stands outside the tree's brackets.")
        if token[0] == "(":
            unclosed.append((token[1:], len(words)))
            if len(unclosed) > MAX_NESTING:
                return Problem(number, f"The tree is nested more than {MAX_NESTING} deep.")
        elif token == ")":
            constituents.append(shared((*unclosed.pop(), len(words))))
        else:
            words.append(token)
    if unclosed:
        return Problem(number, "A bracket is not closed. Each tree must be on one line.")
    text, spans = _join(words)
    return _row(number, (text, constituents[-1][0]), {"constituents": constituents}, spans)


def _row(line: int, cells: tuple[str, ...], values: dict[str, Any], spans: tuple[Span, ...]) -> Row:
    return Row(line, (*cells, *map(_spell, values.values())), values, tuple(map(shared, spans)))


def _join(words: Sequence[str]) -> tuple[str, tuple[Span, ...]]:
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    spans = tuple((start, start + len(word)) for start, word in zip(starts, words, strict=False))
    return " ".join(words), spans


def _align(words: Sequence[str], text: str) -> tuple[str, tuple[Span, ...]] | None:
    """The words' places in the text, unless it spells them otherwise, as "du" does "de le"."""
    spans = []
    end = 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        spans.append((start, end))
    return None if text[end:].strip() else (text, tuple(spans))
