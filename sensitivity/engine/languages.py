"""Languages, and the alphabets that a sampler may write them in.

An alphabet is written as scripts and groups of letters, with commas: "ASCII,ßäöü" or "ASCII,Han".
Latin letters are named one by one, since they keep a multilingual model from drifting out of
Spanish into Polish. Other scripts are named whole, since no data set shows all of Chinese.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache

import regex
from fontTools.unicodedata import script, script_code, script_extension, script_name

ASCII, LATIN = "ASCII", "Latin"
LANGUAGE_CODE = r"\A[a-z]{2,3}(-[A-Za-z0-9]{2,8})*\Z"
_ALPHABETS = {
    "cs": "áéíóúýčďěňřšťůž",
    "da": "åæéø",
    "de": "ßäöü",
    "es": "áéíñóúü",
    "fi": "äåö",
    "fr": "àâçèéêëîïôùûüœ",
    "it": "àèéìòù",
    "ja": "Han,Hiragana,Katakana",
    "nl": "èéëïöü",
    "pl": "óąćęłńśźż",
    "pt": "àáâãçéêíóôõú",
    "sv": "äåéö",
    "zh": "Han",
}
_SHARED_SCRIPTS = ("Zyyy", "Zinh", "Zzzz")
_SAMPLE = 2000
_COMMON_SHARE = 0.1
"""About 1% of English film reviews have an accent, and nearly half of German sentences."""
_STRAY_SHARE = 0.002
"""A Latin letter in fewer of the texts comes from foreign names."""
_FEWEST_TEXTS = 3


def is_language(code: object) -> bool:
    return isinstance(code, str) and regex.match(LANGUAGE_CODE, code) is not None


def is_english(language: str) -> bool:
    """A language that is not stated counts as English."""
    return language.partition("-")[0] in ("", "en", "eng")


@cache
def script_of(character: str) -> str:
    """Such as "Latin" or "Han". Empty for digits, signs and whatever all scripts share."""
    code = script(character)
    if code in _SHARED_SCRIPTS or unicodedata.category(character)[0] not in "LM":
        return ""
    return str(script_name(code))


def scripts_in(string: str) -> frozenset[str]:
    return frozenset(map(script_of, set(string))) - {""}


def parts_in(string: str) -> frozenset[str]:
    """What an alphabet needs besides ASCII to write it: small Latin letters, and other scripts."""
    if string.isascii():
        return frozenset()
    letters = (one for one in set(unicodedata.normalize("NFC", string.lower())) if one > "\x7f")
    return frozenset(one if script_of(one) == LATIN else script_of(one) for one in letters) - {""}


def parts_of(alphabet: str) -> frozenset[str]:
    """Its scripts and its single letters."""
    groups = [group for one in alphabet.split(",") if (group := one.strip())]
    return frozenset(
        part for group in groups for part in ([group] if group.isascii() else group.lower())
    )


def is_alphabet(alphabet: object) -> bool:
    return isinstance(alphabet, str) and all(
        part in (ASCII, script_name(script_code(part, default=""), default=""))
        if part.isascii()
        else script_of(part)
        for part in parts_of(alphabet)
    )


def belongs(letter: str, parts: Collection[str]) -> bool:
    """An accent, or Japanese's long vowel mark, belongs to every script that uses it."""
    names = map(script_name, script_extension(letter))
    return letter.lower()[0] in parts or any(name in parts for name in names)


def is_plain_english(strings: Sequence[str]) -> bool:
    """Whether letters outside ASCII are as rare as loanwords. Dutch may pass too."""
    sample = _spread(strings)
    count = sum(map(bool, map(parts_in, sample)))
    many = count >= _FEWEST_TEXTS or 2 * count > len(sample)
    return not (many and count >= _COMMON_SHARE * len(sample))


def alphabet_of(language: str, strings: Sequence[str] = ()) -> str:
    """That of a language, which may be unstated, and of some texts in it. English has none."""
    if is_english(language) and (language or is_plain_english(strings)):
        return ""
    sample = _spread(strings)
    parts = set(parts_of(_ALPHABETS.get(language.partition("-")[0], "" if sample else LATIN)))
    for part, count in Counter(part for one in sample for part in parts_in(one)).items():
        if count >= (_COMMON_SHARE if part.isascii() else _STRAY_SHARE) * len(sample):
            parts.add(part)
    scripts = sorted(part for part in parts if part.isascii())
    return ",".join(filter(None, [ASCII, *scripts, "".join(sorted(parts.difference(scripts)))]))


def _spread(strings: Sequence[str]) -> Sequence[str]:
    return strings[:: len(strings) // _SAMPLE + 1]
