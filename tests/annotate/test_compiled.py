from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from annotate.compiled import Compiled
from annotate.models import Rewrite
from tests.factories import make_participant, make_study, reviews, work


def rewrites_by(token):
    theirs = Rewrite.objects.filter(assignment__participant__token=token)
    return theirs.exclude(text="100%s $1").select_related("assignment__item__sentence")


def contents(rewrites):
    return [
        (one.key, one.edits, one.created_at, one.assignment.item.sentence.spans) for one in rewrites
    ]


def test_it_gives_the_querysets_rows_on_every_connection(transactional_db):
    study, compiled = make_study(reviews(6), per_participant=3), Compiled(rewrites_by)
    tokens = [work(make_participant(study), rewrites=n).token for n in (1, 2)] + ["' OR 1=1 --%s"]
    expected = [contents(rewrites_by(token)) for token in tokens]
    assert list(map(len, expected)) == [3, 6, 0]

    def fail():
        compiled(tokens[0])
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), transaction.atomic():
        fail()
    assert [contents(compiled(token)) for token in tokens] == expected

    def ask(token):
        try:
            return contents(compiled(token))
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(ask, tokens * 3)) == expected * 3
