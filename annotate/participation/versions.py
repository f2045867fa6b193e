"""Giving each person the version of the study that they agreed to."""

import hashlib
import json
from collections.abc import Sequence

from annotate.models import Change, Pool, Study, Version
from annotate.models.terms import Terms
from annotate.participation.differences import differences


def settle(study: Study, also: Sequence[str] = (), *, author: str = "", note: str = "") -> Version:
    """The version that a newcomer gets. Whatever has changed since the last is recorded.

    `also` says what changed among the items. Call with the places locked.
    """
    latest, now = study.versions.last(), Version.of(study)
    if latest and latest.content == now.content and not also:
        return latest
    what = [*(differences(latest, now) if latest else ()), *also]
    if latest and not latest.participants.exclude(pool=Pool.PREVIEW).exists():
        now.pk, now.number, now._state.adding = latest.pk, latest.number, False
    else:
        now.number = latest.number + 1 if latest else 1
    now.save()
    if what:
        Change.objects.create(study=study, version=now, what=what, author=author, note=note)
    return now


def fingerprint(terms: Terms) -> str:
    """Of the pay and the work that someone agrees to, which must not change as they do so."""
    said = [f"{getattr(terms, name):.2f}" for name in ("reward", "bonus", "bonus_cap")]
    said += [str(getattr(terms, name)) for name in ("currency", "bonus_for", "per_participant")]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:12]
