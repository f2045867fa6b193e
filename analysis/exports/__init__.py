"""The tidy tables that researchers download, and that the analyses read."""

from analysis.exports import answers, texts
from analysis.exports.table import Scope, Table

TABLES: dict[str, Table] = {
    "sentences": texts.SENTENCES,
    "estimates": texts.ESTIMATES,
    "rewrites": answers.REWRITES,
    "flips": answers.FLIPS,
    "judgements": answers.JUDGEMENTS,
    "problems": answers.PROBLEMS,
    "questionnaire": answers.QUESTIONNAIRE,
}

__all__ = ["TABLES", "Scope", "Table"]
