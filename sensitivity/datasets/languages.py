"""The language that an import states for its data set."""

from collections.abc import Iterable

from sensitivity.engine.languages import is_plain_english
from sensitivity.engine.text import Text
from sensitivity.errors import FlipwiseError
from sensitivity.models import Dataset

_UNSTATED = (
    "These texts do not look like plain English, and the data set has no language, so its default "
    "sampler is an English one. Set the language on the data set's page, or import the file again "
    "with one, as in --language de."
)


def require_same_language(dataset: Dataset, stored: str, stated: str) -> None:
    if stored and stated and stored != stated:
        raise FlipwiseError(
            f"The data set “{dataset}” exists, and its language is {stored}, not {stated}. "
            "To change that, edit the data set."
        )


def settle_language(dataset: Dataset, texts: Iterable[Text], *, store: bool) -> list[str]:
    """Give a stored data set without a language the one that was stated. Returns notices."""
    row = Dataset.objects.filter(pk=dataset.pk)
    stored = row.values_list("language", flat=True).first()
    require_same_language(dataset, stored or "", dataset.language)
    if dataset.language and stored == "":
        if store:
            row.update(language=dataset.language)
        verb = "is now" if store else "would become"
        return [f"The data set had no language. It {verb} {dataset.language}."]
    if dataset.language or stored or is_plain_english([" ".join(one.strings) for one in texts]):
        return []
    return [_UNSTATED]
