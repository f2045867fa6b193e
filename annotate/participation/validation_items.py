"""The items of a study that validates another: its rewrites, which keep coming while it is open."""

from django.db.models import QuerySet

from annotate.models import Item, Rewrite, Study
from annotate.models.answers import counted_flips
from annotate.models.people import counted
from annotate.participation.assignment import answers

_CHUNK = 2000


def new_rewrites(study: Study) -> QuerySet[Rewrite]:
    """Those that have not joined it yet."""
    if not study.validates:
        return Rewrite.objects.none()
    finished = answers(study.validates).filter(counted("participant__"))
    return Rewrite.objects.filter(counted_flips(), assignment__in=finished).exclude(
        items__study=study
    )


def add_new_rewrites(study: Study) -> None:
    """Catch up with the flip study, which may still be open. Call with the places locked."""
    new = new_rewrites(study).select_related("assignment__item__sentence")
    rewrites = new.defer("assignment__item__sentence__extra")
    Item.objects.bulk_create((_item_for(study, one) for one in rewrites), batch_size=_CHUNK)


def _item_for(study: Study, rewrite: Rewrite) -> Item:
    original = rewrite.assignment.item
    marked = original.sentence and original.sentence.marks
    text, *pair = original.as_text.written(rewrite.as_edits) if marked else rewrite.strings
    return Item(
        study=study, rewrite=rewrite, sentence=original.sentence, text=text, text_pair="".join(pair)
    )
