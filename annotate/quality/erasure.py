"""The only code that deletes people's work."""

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import transaction

from annotate.models import (
    Assignment,
    Item,
    Judgement,
    Participant,
    Person,
    Pool,
    Rewrite,
    Study,
    Tally,
)
from annotate.participation import assignment


@transaction.atomic
def erase(participant: Participant) -> None:
    """Remove someone from a study for good, with all they wrote. Their places reopen.

    The ledger keeps its amounts without a name, and whoever labelled their rewrites is still paid.
    """
    if not Participant.objects.select_for_update().filter(pk=participant.pk).first():
        return
    study = assignment.lock_places(participant.study)
    rewrites = Rewrite.objects.filter(assignment__participant=participant)
    for validation in study.validations.order_by("pk"):
        assignment.lock_places(validation)
    copies = Item.objects.filter(rewrite__in=rewrites)
    Assignment.objects.filter(item__in=copies, finished_at=None).delete()
    Tally.objects.filter(item__in=copies).delete()
    copies.update(role=Item.Role.ERASED, text="", text_pair="", rewrite=None, sentence=None)

    for model, ids in ((Participant, [participant.pk]), (Rewrite, [one.pk for one in rewrites])):
        kind = ContentType.objects.get_for_model(model)
        LogEntry.objects.filter(content_type=kind, object_id__in=map(str, ids)).delete()
    item_ids = list(participant.assignments.values_list("item", flat=True))
    rewrites.delete()
    Judgement.objects.filter(assignment__participant=participant).delete()
    participant.assignments.all().delete()
    participant.payments.update(participant=None)
    participant.delete()
    Person.objects.filter(pk=participant.person_id, participations=None).delete()
    assignment.recount(study, item_ids)


def discard_rehearsals(study: Study, *pools: Pool) -> int:
    rehearsals = list(study.participants.filter(pool__in=pools).exclude(pool=Pool.REAL))
    for participant in rehearsals:
        erase(participant)
    return len(rehearsals)
