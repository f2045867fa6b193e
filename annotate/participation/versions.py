"""Giving each person the version of the study that they agreed to."""

import hashlib
import json
from collections.abc import Sequence

from annotate.models import Change, Pool, Study, Version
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


def fingerprint(study: Study) -> str:
    """Of the pay, the work and the screening, which must not change as someone agrees to them."""
    said = [f"{getattr(study, name):.2f}" for name in ("reward", "bonus", "bonus_cap")]
    said += [str(getattr(study, name)) for name in ("currency", "bonus_for", "per_participant")]
    said += [f"{one.prompt} {one.options}" for one in study.questions.all() if one.screens]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:12]
