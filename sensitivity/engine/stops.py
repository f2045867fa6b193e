"""The signs that end a sentence in any script, by Unicode's properties."""

import unicodedata

import regex

# Only the first two planes have punctuation.
SENTENCE_ENDS = "".join(regex.findall(r"\p{Sentence_Terminal}", "".join(map(chr, range(2**17)))))
FULL_STOPS = "".join(
    sign
    for sign in SENTENCE_ENDS
    if not regex.search("QUESTION|EXCLAMATION|INTERROBANG", unicodedata.name(sign, ""))
)
"""Those that say nothing more than that. A question or an exclamation can change a label."""
