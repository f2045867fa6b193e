from django.urls import reverse

from annotate.site import demo
from annotate.site.management.commands import serve


class Command(serve.Command):
    help = "Serve Flipwise with a small data set, an open study and a simulated one."

    def prepare(self) -> dict[str, str]:
        study, simulated = demo.install()
        return {
            "Annotate": study.get_absolute_url(),
            "Try a sentence": reverse("try-sentence"),
            "Simulated analysis": reverse("admin:annotate_study_results", args=[simulated.pk]),
        }
