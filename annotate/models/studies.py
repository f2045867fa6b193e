import secrets
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils.module_loading import import_string

from sensitivity.models import Dataset, Editable, Run
from sensitivity.models.sharing import Shared
from sensitivity.models.texts import validate_name

if TYPE_CHECKING:
    from annotate.kinds.interface import Rules

PROLIFIC = "prolific"
_SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}


def new_study_key() -> str:
    return secrets.token_hex(8)


def money_field(help_text: str = "") -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(
        max_digits=10,
        decimal_places=2,
        default=Decimal("0.00"),
        validators=[MinValueValidator(0)],
        help_text=help_text,
    )


class Pool(models.TextChoices):
    """Real and simulated people fill a study's quotas separately. Previews take no places."""

    REAL = "real"
    SIMULATED = "simulated"
    PREVIEW = "preview"


class Study(Shared):
    class Kind(models.TextChoices):
        FLIP = "flip", "flip: people rewrite texts"
        LABEL = "label", "label: people choose a label"

    class Source(models.TextChoices):
        SENTENCES = "sentences", "the data set's sentences"
        NEIGHBOURS = "neighbours", "a run's neighbours"
        REWRITES = "rewrites", "a flip study's rewrites"

    class Sampling(models.TextChoices):
        FIRST = "first", "the first ones"
        RANDOM = "random", "at random"
        EVEN = "even", "evenly across the run's range of sensitivity"

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class BonusFor(models.TextChoices):
        ALL = "all", "all rewrites"
        ACCEPTED = "accepted", "rewrites that you accept"
        CONFIRMED = "confirmed", "rewrites that other people confirm"

    name = models.CharField(
        max_length=100, unique=True, validators=[validate_name], help_text="For researchers."
    )
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.FLIP)
    state = models.CharField(
        max_length=10,
        choices=State,
        default=State.OPEN,
        help_text="Only an open study admits people. Those admitted can always finish.",
    )
    imported = models.BooleanField(
        default=False, editable=False, help_text="Its rewrites were collected elsewhere."
    )
    key = models.CharField(max_length=32, unique=True, default=new_study_key, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    dataset = models.ForeignKey(
        Dataset, models.PROTECT, related_name="studies", verbose_name="data set"
    )
    run = models.ForeignKey(
        Run,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="studies",
        help_text="Supplies the sensitivities. If empty: the run that covers most of the items.",
    )
    source = models.CharField(max_length=10, choices=Source, default=Source.SENTENCES)
    validates = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="validations",
        limit_choices_to={"kind": Kind.FLIP},
        help_text="The flip study whose rewrites are labelled.",
    )
    limit = models.PositiveIntegerField(
        "number of sentences",
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="If empty: all.",
    )
    sampling = models.CharField(
        "choose them", max_length=10, choices=Sampling, default=Sampling.FIRST
    )
    per_block = models.PositiveSmallIntegerField(
        "neighbours per block", default=6, validators=[MinValueValidator(2)]
    )
    seed = models.PositiveIntegerField(default=0, help_text="Decides who gets which items.")

    title = models.CharField(max_length=200, blank=True, help_text="For participants.")
    consent = models.TextField(
        blank=True, help_text="Plain text. If empty, people are not asked for consent."
    )
    instructions = models.TextField(blank=True, help_text="Plain text. If empty: built-in ones.")
    tutorial = models.BooleanField("show the tutorial or practice items", default=True)

    editable = models.CharField(
        "people may edit",
        max_length=10,
        choices=Editable,
        blank=True,
        help_text="If empty: as the task says.",
    )
    per_item = models.PositiveIntegerField(
        "annotators per item", default=3, validators=[MinValueValidator(1)]
    )
    per_participant = models.PositiveIntegerField(
        "items per participant",
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
    )
    attention_checks = models.PositiveSmallIntegerField(
        default=0, help_text="How many attention items are added to each person's set."
    )
    screen_out_after = models.PositiveSmallIntegerField(
        default=2, help_text="Failed attention items that end someone's turn. 0 means never."
    )
    lease_minutes = models.PositiveIntegerField(
        default=60,
        validators=[MinValueValidator(1), MaxValueValidator(525_600)],
        help_text="After this long without a save, someone's unfinished items go to others.",
    )

    recruiter = models.SlugField(
        blank=True,
        db_index=False,
        help_text="“prolific”, or your name for another source of ids, such as “sona”. If empty, "
        "anyone with the link takes part anonymously.",
    )
    id_parameter = models.SlugField(
        default="id", db_index=False, help_text="Where another recruiter's link carries the id."
    )
    prolific_study_id = models.SlugField("Prolific study id", blank=True, db_index=False)

    currency = models.CharField(
        max_length=3,
        default="USD",
        validators=[RegexValidator(r"\A[A-Z]{3}\Z", "Use a code such as USD or GBP.")],
        help_text="On Prolific this must be the currency of your workspace.",
    )
    reward = money_field(help_text="For a whole set. A part of it earns its share.")
    bonus = money_field(help_text="For each rewrite of an item after the first.")
    bonus_cap = money_field(help_text="The largest bonus that one person can earn.")
    bonus_for = models.CharField(max_length=10, choices=BonusFor, default=BonusFor.ALL)

    LOCKABLE = (
        *("title", "consent", "instructions", "tutorial", "editable", "per_item"),
        *("per_participant", "attention_checks", "screen_out_after", "recruiter"),
        *("id_parameter", "prolific_study_id", "currency", "reward", "bonus", "bonus_cap"),
        "bonus_for",
    )

    class Meta:
        verbose_name_plural = "studies"
        ordering = ["-id"]
        permissions = [("pay_study", "Can see recruiter ids, approve and pay")]
        constraints = [
            models.CheckConstraint(
                name="imported_studies_admit_and_pay_nobody",
                condition=models.Q(imported=False)
                | models.Q(kind="flip", state="closed", recruiter="", reward=0, bonus=0),
                violation_error_message="An imported study stays closed, and pays nobody.",
            ),
            models.CheckConstraint(
                name="flip_studies_show_sentences",
                condition=models.Q(kind="label") | models.Q(source="sentences"),
                violation_error_message="Only a label study can show neighbours or rewrites.",
            ),
            models.CheckConstraint(
                name="rewrites_come_from_a_study",
                condition=models.Q(source="rewrites", validates__isnull=False)
                | (~models.Q(source="rewrites") & models.Q(validates=None)),
                violation_error_message="A study of rewrites names the flip study that it "
                "validates, and no other study does.",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("arrive", args=[self.key])

    def clean(self) -> None:
        if problems := list(filter(None, self._problems())):
            raise ValidationError(problems)

    def _problems(self) -> list[Any]:
        stored = Study.objects.get(pk=self.pk) if self.pk and self.is_locked else self
        changed = [name for name in self.LOCKABLE if getattr(self, name) != getattr(stored, name)]
        others = [other for other in (self.run, self.validates) if other and self.dataset_id]
        return [
            changed and f"People have answered, so {changed[0]} is locked. Clone the study.",
            *(f"{one} is about another data set." for one in others if one.dataset != self.dataset),
            self.bonus
            and self.kind in self.Kind.values
            and not self.rules.has_bonus
            and "Only a flip study has a bonus.",
            self.bonus and not self.bonus_cap and "A bonus needs a cap.",
            (self.reward or self.bonus)
            and not self.recruiter
            and "Anonymous people cannot be paid. Name a recruiter.",
            self.recruiter in ("browser", *Pool.values) and "Give the recruiter another name.",
            self.on_prolific
            and self.state == self.State.OPEN
            and not self.prolific_study_id
            and "Give the Prolific study id before you open the study, or keep it a draft.",
        ]

    @property
    def rules(self) -> "Rules":
        """What this kind of study does in its own way. It is found by name, as it imports us."""
        rules: Rules = import_string(f"annotate.kinds.{self.Kind(self.kind)}.rules.RULES")
        return rules

    @property
    def is_flip(self) -> bool:
        """For programs written against a release. Flipwise itself asks `rules`."""
        return self.kind == self.Kind.FLIP

    @property
    def on_prolific(self) -> bool:
        return self.recruiter == PROLIFIC

    @property
    def is_locked(self) -> bool:
        """Once a real person has answered, the wording and rules are part of the data."""
        answered = models.Q(assignments__rewrites__isnull=False) | models.Q(
            assignments__finished_at__isnull=False
        )
        return self.participants.filter(answered, pool=Pool.REAL).exists()

    def money(self, amount: Decimal) -> str:
        return f"{_SYMBOLS.get(self.currency, self.currency + ' ')}{amount:.2f}"
