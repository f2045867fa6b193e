"""How a text is written, so that its neighbours are written alike.

Some rules hold only for a text that is given an alphabet, which English is not. The settings
record it, so stored settings without one always give the same neighbours.
"""

import unicodedata
from dataclasses import dataclass, replace
from typing import Self

import regex

from sensitivity.engine.languages import parts_in, scripts_in
from sensitivity.engine.text import Text, has_unspaced_script

_SYMBOLS = regex.compile(r"[^\p{L}\p{M}\p{N}\s]+")
_CLITIC = r"(?:s|re|ve|ll|d|m)\b"
_SET_APART = regex.compile(rf" (?:[,.!?](?!\S)|n't\b|'{_CLITIC})")
_ATTACHED = regex.compile(r"\w[,;!?](?!\S)")
_OWN_CLITIC = regex.compile(rf"'(?={_CLITIC}|t\b)")
_FOREIGN_LETTER = regex.compile(r"(?![\x00-\x7f])[\p{L}\p{M}]")

_SPLIT_CONTRACTION = regex.compile(rf"(?<=\w) ' (?={_CLITIC}|t\b)")
_MARK = rf"""(?:[,;:](?!\d)|[!?()"]|\.{{2,}}|-{{2,}}|`+|(?<!\w)'(?!{_CLITIC})|'(?!\w))"""
_TO_SET_APART = regex.compile(rf"{_MARK}|(?:n't|'{_CLITIC})\b")
_TO_ATTACH = regex.compile(rf" (?=[,.;:!?](?!\w)|'{_CLITIC})")
_SPACE_BETWEEN = regex.compile(r"(?<=(\S)) (?=(\S))")
_PUNCTUATION = regex.compile(r"\p{P}")
_AM_VOWELS = "\u0e33\u0eb3"
"""Of Thai and Lao. NFKC takes them apart, and no other normal form joins them again."""


def symbols_in(string: str) -> frozenset[str]:
    """Its runs of punctuation and other signs, but for the apostrophes of contractions."""
    return frozenset(_SYMBOLS.findall(_OWN_CLITIC.sub("", string)))


def attaches_in_prose(string: str) -> bool:
    """Whether it begins with a mark or clitic that only a tokenised text has a space before."""
    return _TO_ATTACH.match(f" {string}") is not None


def has_foreign_letter(string: str) -> bool:
    return not string.isascii() and _FOREIGN_LETTER.search(string) is not None


def normalised(string: str) -> str:
    """As SentencePiece reads it, with ASCII in place of full-width punctuation."""
    return unicodedata.normalize("NFKC", string)


def _spellings(string: str) -> frozenset[tuple[str, str]]:
    if not has_unspaced_script(string):
        return frozenset()
    own = {*_PUNCTUATION.findall(string), *_AM_VOWELS}
    if "Han" in scripts_in(string):
        own.add("、" if "Hiragana" in scripts_in(string) else "，")
    forms = {("," if one == "、" and "，" not in own else normalised(one), one) for one in own}
    return frozenset((plain, one) for plain, one in forms if plain not in string)


def has_digit(string: str) -> bool:
    return any(map(str.isdigit, string))


@dataclass(frozen=True)
class Style:
    """Read from the one text and the settings, since its neighbours may depend on no other."""

    lower_case: bool
    tokenised: bool
    """Punctuation and clitics stand apart, as in a treebank: `it 's slow , very slow .`"""
    foreign_letters: bool
    digits: bool
    symbols: frozenset[str]
    """The runs of punctuation that a fill may hold: the commonest, and the text's own."""
    alphabet: frozenset[str] = frozenset()
    """Its scripts and letters. If it has any, they decide in place of `foreign_letters`."""
    spellings: frozenset[tuple[str, str]] = frozenset()
    """Characters as a tokenizer normalises them, each with the text's own form."""

    @classmethod
    def of(cls, text: Text, alphabet: frozenset[str] = frozenset()) -> Self:
        whole = " ".join(text.strings)
        free = " ".join(word for n, word in enumerate(text.words) if n not in text.protected)
        style = cls(
            lower_case=whole.islower(),
            tokenised=bool(_SET_APART.search(whole)) and not _ATTACHED.search(whole),
            foreign_letters=has_foreign_letter(whole),
            digits=has_digit(whole),
            symbols=symbols_in(free) | {",", "-"},
        )
        if not alphabet:
            return style
        # Spanish's marks come in pairs, which a fill would not complete.
        paired = set("¿¡?!" if set(whole) & set("¿¡") else "")
        symbols = set(filter(paired.isdisjoint, style.symbols)) | {"'"}
        return replace(
            style,
            symbols=frozenset({*symbols, *map(normalised, symbols)}),
            alphabet=alphabet | parts_in(whole),
            spellings=_spellings(whole),
        )

    def as_prose(self, string: str) -> tuple[str, list[int]]:
        """The string as a language model is used to reading it, and each character's old place."""
        gaps = {gap.start() for gap in _TO_ATTACH.finditer(string)} if self.tokenised else set()
        kept = [place for place in range(len(string)) if place not in gaps]
        prose = "".join(string[place] for place in kept)
        if self.lower_case and prose[:1].isascii():
            prose = prose[:1].upper() + prose[1:]
        return prose, kept

    def restyled(self, fill: str) -> str:
        """A fill with this style's case and spaces, in place of the model's."""
        fill = _SPLIT_CONTRACTION.sub("'", fill.lower() if self.lower_case else fill)
        if self.tokenised:
            fill = " ".join(_TO_SET_APART.sub(r" \g<0> ", fill).split())
        else:
            fill = _TO_ATTACH.sub("", fill)
        for plain, own in sorted(self.spellings):
            fill = fill.replace(plain, own)
        if not has_unspaced_script(fill):
            return fill
        # BERT's tokenizer makes a word of every Chinese character.
        return _SPACE_BETWEEN.sub(
            lambda gap: "" if all(map(has_unspaced_script, gap.groups())) else " ", fill
        )
