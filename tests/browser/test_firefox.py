"""The main path in the Firefox that is installed."""

from annotate.models import Participant, Rewrite
from testbed import services
from tests.browser.node import run_script
from tests.factories import make_study


def test_from_consent_to_code(live_server):
    study = make_study(["a warm and funny film."], consent="May we?")
    study.questions.create(name="more", prompt="Anything else?")
    firefox = services.require("firefox-esr", "firefox")
    seen = run_script(
        "firefox.js", {"firefox": firefox, "link": live_server.url + study.get_absolute_url()}
    )
    assert seen == {
        "code": study.exits.get(reason="finished").code,
        "field": {"wraps": True, "clipped": False},
        "errors": [],
    }
    assert [one.text for one in Rewrite.objects.all()] == [
        "a cold and very, very, very long and so very, very slow and funny film.",
        "a warm and funny film at best.",
    ]
    assert Participant.objects.get().questionnaire == {"more": "one\ntwo"}
