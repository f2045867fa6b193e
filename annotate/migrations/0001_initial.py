from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotate.models.pages
import annotate.models.people
import annotate.models.studies
import sensitivity.validation


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sensitivity", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "version",
                    models.CharField(help_text="The start of the text's SHA-256.", max_length=12),
                ),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Payout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "method",
                    models.CharField(
                        choices=[
                            ("prolific", "bonus through Prolific's API"),
                            ("by_hand", "list to pay by hand"),
                            ("approval", "reward on approval"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("sending", "Sending"),
                            ("unknown", "outcome unknown"),
                            ("paid", "Paid"),
                            ("failed", "not paid"),
                        ],
                        max_length=10,
                    ),
                ),
                ("remote_id", models.CharField(blank=True, max_length=200)),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("main", "Main"),
                            ("tutorial", "Tutorial"),
                            ("practice", "Practice"),
                            ("attention", "Attention"),
                            ("erased", "Erased"),
                        ],
                        default="main",
                        max_length=10,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("text_pair", models.TextField(blank=True, verbose_name="second text")),
                (
                    "prompt",
                    models.TextField(
                        blank=True, help_text="In a flip study, replaces the label's prompt."
                    ),
                ),
                (
                    "steps",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text='Tutorial: [{"say": "...", "old": "the words to change", "new": "..."}, ...]',
                        validators=[sensitivity.validation.validate_storable],
                    ),
                ),
                (
                    "explanation",
                    models.TextField(blank=True, help_text="Practice: shown after the answer."),
                ),
                (
                    "expected",
                    models.CharField(
                        blank=True,
                        help_text="Flip attention item: a rewrite must contain this.",
                        max_length=100,
                    ),
                ),
                (
                    "neighbours",
                    models.ManyToManyField(
                        blank=True, related_name="items", to="sensitivity.neighbour"
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="items",
                        to="sensitivity.sentence",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("seconds", models.FloatField(blank=True, null=True)),
                (
                    "flips",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="As the flips table counts them. Kept for sorting lists.",
                        null=True,
                    ),
                ),
                (
                    "failed",
                    models.BooleanField(
                        default=False, help_text="An attention item, answered wrongly."
                    ),
                ),
                (
                    "problem",
                    models.CharField(
                        blank=True,
                        choices=[("broken", "Broken"), ("impossible", "Impossible")],
                        help_text="Reported in place of an answer.",
                        max_length=10,
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="annotate.item",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Example",
            fields=[],
            options={
                "verbose_name": "tutorial, practice or attention item",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("annotate.item",),
        ),
        migrations.CreateModel(
            name="LockedWord",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "assignment_id",
                        "word",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("word", models.PositiveIntegerField()),
                (
                    "assignment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotate.assignment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "review",
                    models.CharField(
                        choices=[
                            ("pending", "not reviewed"),
                            ("accepted", "accepted"),
                            ("rejected", "rejected"),
                            ("excluded", "excluded"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "pool",
                    models.CharField(
                        choices=[
                            ("real", "Real"),
                            ("simulated", "Simulated"),
                            ("preview", "Preview"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=annotate.models.people.new_token,
                        editable=False,
                        max_length=50,
                        unique=True,
                    ),
                ),
                (
                    "browser",
                    models.CharField(
                        editable=False, help_text="Where they first came.", max_length=32
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("instructions", "Instructions"),
                            ("items", "Items"),
                            ("questionnaire", "Questionnaire"),
                            ("finished", "Finished"),
                            ("screened_out", "Screened Out"),
                        ],
                        default="instructions",
                        max_length=15,
                    ),
                ),
                ("questionnaire", models.JSONField(blank=True, default=dict)),
                (
                    "arrived_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="And gave their consent."
                    ),
                ),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("item_shown_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "released",
                    models.BooleanField(
                        default=False, help_text="Their unfinished items are on offer to others."
                    ),
                ),
                ("submission_id", models.CharField(blank=True, max_length=200)),
                ("submission_status", models.CharField(blank=True, max_length=50)),
                (
                    "bonus_received",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0.00"),
                        max_digits=10,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                ("approval_error", models.TextField(blank=True)),
                (
                    "consent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotate.consent",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="assignment",
            name="participant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="assignments",
                to="annotate.participant",
            ),
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "amount",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0.00"),
                        max_digits=10,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        help_text="Empty: erased.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payments",
                        to="annotate.participant",
                    ),
                ),
                (
                    "payout",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payments",
                        to="annotate.payout",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("recruiter", models.CharField(max_length=100)),
                ("external_id", models.CharField(max_length=200)),
                ("pseudonym", models.CharField(max_length=30, unique=True)),
            ],
            options={
                "verbose_name_plural": "people",
                "constraints": [
                    models.UniqueConstraint(fields=("recruiter", "external_id"), name="person_once")
                ],
            },
        ),
        migrations.AddField(
            model_name="participant",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="participations",
                to="annotate.person",
            ),
        ),
        migrations.CreateModel(
            name="Rewrite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("text_pair", models.TextField(blank=True)),
                (
                    "review",
                    models.CharField(
                        choices=[
                            ("pending", "not reviewed"),
                            ("accepted", "accepted"),
                            ("rejected", "rejected"),
                            ("excluded", "excluded"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "key",
                    models.UUIDField(
                        help_text="Made by the browser, so that a repeated request is known."
                    ),
                ),
                (
                    "edits",
                    models.JSONField(
                        help_text="[first word, one past the last word, new text] each."
                    ),
                ),
                ("pasted", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("withdrawn_at", models.DateTimeField(blank=True, null=True)),
                ("source_id", models.TextField(blank=True, verbose_name="id in the file")),
                ("given_label", models.CharField(blank=True, max_length=100)),
                (
                    "is_flip",
                    models.BooleanField(default=True, help_text="False if it got no other label."),
                ),
                (
                    "scored_by",
                    models.CharField(
                        blank=True, help_text="A model and its revision.", max_length=400
                    ),
                ),
                ("prediction", models.CharField(blank=True, max_length=100)),
                (
                    "flips_model",
                    models.BooleanField(
                        help_text="Empty until the model has scored it.", null=True
                    ),
                ),
                (
                    "assignment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rewrites",
                        to="annotate.assignment",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="item",
            name="rewrite",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="items",
                to="annotate.rewrite",
            ),
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="For researchers.",
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\w(?:[\\w .+-]*[\\w+])?\\Z",
                                "Use letters, digits, spaces and the signs _ . + - and begin with a letter or digit.",
                            )
                        ],
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("flip", "flip: people rewrite texts"),
                            ("label", "label: people choose a label"),
                        ],
                        default="flip",
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="open",
                        help_text="Only an open study admits people. Those admitted can always finish.",
                        max_length=10,
                    ),
                ),
                (
                    "imported",
                    models.BooleanField(
                        default=False,
                        editable=False,
                        help_text="Its rewrites were collected elsewhere.",
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=annotate.models.studies.new_study_key,
                        editable=False,
                        max_length=32,
                        unique=True,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("sentences", "the data set's sentences"),
                            ("neighbours", "a run's neighbours"),
                            ("rewrites", "a flip study's rewrites"),
                        ],
                        default="sentences",
                        max_length=10,
                    ),
                ),
                (
                    "limit",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="If empty: all.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="number of sentences",
                    ),
                ),
                (
                    "sampling",
                    models.CharField(
                        choices=[
                            ("first", "the first ones"),
                            ("random", "at random"),
                            ("even", "evenly across the run's range of sensitivity"),
                        ],
                        default="first",
                        max_length=10,
                        verbose_name="choose them",
                    ),
                ),
                (
                    "per_block",
                    models.PositiveSmallIntegerField(
                        default=6,
                        validators=[django.core.validators.MinValueValidator(2)],
                        verbose_name="neighbours per block",
                    ),
                ),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=0, help_text="Decides who gets which items."
                    ),
                ),
                (
                    "title",
                    models.CharField(blank=True, help_text="For participants.", max_length=200),
                ),
                (
                    "consent",
                    models.TextField(
                        blank=True,
                        help_text="Plain text. If empty, people are not asked for consent.",
                    ),
                ),
                (
                    "instructions",
                    models.TextField(blank=True, help_text="Plain text. If empty: built-in ones."),
                ),
                (
                    "tutorial",
                    models.BooleanField(
                        default=True, verbose_name="show the tutorial or practice items"
                    ),
                ),
                (
                    "editable",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("all", "the whole text"),
                            ("first", "the first text of a pair"),
                            ("second", "the second text of a pair"),
                        ],
                        help_text="If empty: as the task says.",
                        max_length=10,
                        verbose_name="people may edit",
                    ),
                ),
                (
                    "per_item",
                    models.PositiveIntegerField(
                        default=3,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="annotators per item",
                    ),
                ),
                (
                    "per_participant",
                    models.PositiveIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="items per participant",
                    ),
                ),
                (
                    "attention_checks",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="How many attention items are added to each person's set.",
                    ),
                ),
                (
                    "screen_out_after",
                    models.PositiveSmallIntegerField(
                        default=2,
                        help_text="Failed attention items that end someone's turn. 0 means never.",
                    ),
                ),
                (
                    "lease_minutes",
                    models.PositiveIntegerField(
                        default=60,
                        help_text="After this long without a save, someone's unfinished items go to others.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(525600),
                        ],
                    ),
                ),
                (
                    "recruiter",
                    models.SlugField(
                        blank=True,
                        db_index=False,
                        help_text="“prolific”, or your name for another source of ids, such as “sona”. If empty, anyone with the link takes part anonymously.",
                    ),
                ),
                (
                    "id_parameter",
                    models.SlugField(
                        db_index=False,
                        default="id",
                        help_text="Where another recruiter's link carries the id.",
                    ),
                ),
                (
                    "prolific_study_id",
                    models.SlugField(blank=True, db_index=False, verbose_name="Prolific study id"),
                ),
                (
                    "currency",
                    models.CharField(
                        default="USD",
                        help_text="On Prolific this must be the currency of your workspace.",
                        max_length=3,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Z]{3}\\Z", "Use a code such as USD or GBP."
                            )
                        ],
                    ),
                ),
                (
                    "reward",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0.00"),
                        help_text="For a whole set. A part of it earns its share.",
                        max_digits=10,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "bonus",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0.00"),
                        help_text="For each rewrite of an item after the first.",
                        max_digits=10,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "bonus_cap",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0.00"),
                        help_text="The largest bonus that one person can earn.",
                        max_digits=10,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "bonus_for",
                    models.CharField(
                        choices=[
                            ("all", "all rewrites"),
                            ("accepted", "rewrites that you accept"),
                            ("confirmed", "rewrites that other people confirm"),
                        ],
                        default="all",
                        max_length=10,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="studies",
                        to="sensitivity.dataset",
                        verbose_name="data set",
                    ),
                ),
                (
                    "editors",
                    models.ManyToManyField(
                        blank=True, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        help_text="Superusers can always see and change it.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        blank=True,
                        help_text="Supplies the sensitivities. If empty: the run that covers most of the items.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="studies",
                        to="sensitivity.run",
                    ),
                ),
                (
                    "validates",
                    models.ForeignKey(
                        blank=True,
                        help_text="The flip study whose rewrites are labelled.",
                        limit_choices_to={"kind": "flip"},
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="validations",
                        to="annotate.study",
                    ),
                ),
                (
                    "viewers",
                    models.ManyToManyField(
                        blank=True,
                        help_text="They change nothing and see no recruiter ids.",
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "studies",
                "ordering": ["-id"],
                "permissions": [("pay_study", "Can see recruiter ids, approve and pay")],
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(db_index=False, help_text="For exports.")),
                ("prompt", models.CharField(max_length=500)),
                (
                    "choices",
                    models.TextField(
                        blank=True, help_text="One on each line. If empty: free text."
                    ),
                ),
                ("required", models.BooleanField(default=False)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="annotate.study",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="payout",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="payouts",
                to="annotate.study",
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="participants",
                to="annotate.study",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="items",
                to="annotate.study",
            ),
        ),
        migrations.CreateModel(
            name="Exit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("finished", "Finished"),
                            ("screened_out", "Screened Out"),
                            ("no_consent", "No Consent"),
                            ("full", "Full"),
                            ("closed", "Closed"),
                            ("ineligible", "Ineligible"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "code",
                    models.CharField(
                        blank=True,
                        default=annotate.models.pages.new_code,
                        help_text="If empty, people are sent straight to the return address.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\S*\\Z", "A code has no spaces."
                            )
                        ],
                    ),
                ),
                (
                    "url",
                    models.CharField(
                        blank=True,
                        help_text="{id} and {code} are filled in. Prolific needs none.",
                        max_length=1000,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="return address",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exits",
                        to="annotate.study",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Decline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "browser",
                    models.CharField(help_text="A hash, so that they count once.", max_length=32),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="declines",
                        to="annotate.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="consent",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="consents",
                to="annotate.study",
            ),
        ),
        migrations.CreateModel(
            name="Chore",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("job", models.CharField(max_length=50)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("error", models.TextField(blank=True, help_text="Why the last attempt failed.")),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chores",
                        to="annotate.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StudyLabel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "target",
                    models.CharField(
                        blank=True,
                        help_text="The label to rewrite towards. If empty: any other.",
                        max_length=100,
                    ),
                ),
                ("statement", models.TextField(help_text="Says that a text has this label.")),
                (
                    "request",
                    models.TextField(
                        blank=True, help_text="In a flip study, follows the statement."
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="annotate.study",
                    ),
                ),
            ],
            options={
                "verbose_name": "prompt",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Judgement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "revision",
                    models.PositiveSmallIntegerField(default=0, help_text="Times corrected."),
                ),
                (
                    "assignment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="judgement",
                        to="annotate.assignment",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        help_text="Empty: makes no sense.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotate.studylabel",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="item",
            name="label",
            field=models.ForeignKey(
                blank=True,
                help_text="In a flip study, the label shown. In a label study, the right answer.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="annotate.studylabel",
            ),
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "pool",
                    models.CharField(
                        choices=[
                            ("real", "Real"),
                            ("simulated", "Simulated"),
                            ("preview", "Preview"),
                        ],
                        max_length=10,
                    ),
                ),
                ("held", models.PositiveIntegerField(default=0)),
                (
                    "draw",
                    models.PositiveBigIntegerField(help_text="A random number that breaks ties."),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tallies",
                        to="annotate.item",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tallies",
                        to="annotate.study",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("participant", "item"), name="nobody_gets_an_item_twice"
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                fields=("payout", "participant"), name="paid_once_per_payout"
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gt", 0)), name="payment_is_positive"
            ),
        ),
        migrations.AddIndex(
            model_name="rewrite",
            index=models.Index(
                condition=models.Q(("scored_by", "")), fields=["id"], name="unscored"
            ),
        ),
        migrations.AddConstraint(
            model_name="rewrite",
            constraint=models.UniqueConstraint(fields=("assignment", "key"), name="rewrite_once"),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("imported", False),
                    models.Q(
                        ("bonus", 0),
                        ("kind", "flip"),
                        ("recruiter", ""),
                        ("reward", 0),
                        ("state", "closed"),
                    ),
                    _connector="OR",
                ),
                name="imported_studies_admit_and_pay_nobody",
                violation_error_message="An imported study stays closed, and pays nobody.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind", "label"), ("source", "sentences"), _connector="OR"),
                name="flip_studies_show_sentences",
                violation_error_message="Only a label study can show neighbours or rewrites.",
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("source", "rewrites"), ("validates__isnull", False)),
                    models.Q(models.Q(("source", "rewrites"), _negated=True), ("validates", None)),
                    _connector="OR",
                ),
                name="rewrites_come_from_a_study",
                violation_error_message="A study of rewrites names the flip study that it validates, and no other study does.",
            ),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="question_once"),
        ),
        migrations.AddConstraint(
            model_name="payout",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["sending", "unknown"])),
                fields=("study",),
                name="one_unsettled_payout",
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                condition=models.Q(("ended_at", None), ("released", False)),
                fields=["study"],
                name="leases",
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("study", "person"), name="takes_part_once"),
        ),
        migrations.AddConstraint(
            model_name="exit",
            constraint=models.UniqueConstraint(fields=("study", "reason"), name="exit_once"),
        ),
        migrations.AddConstraint(
            model_name="decline",
            constraint=models.UniqueConstraint(fields=("study", "browser"), name="declines_once"),
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="consent_once"),
        ),
        migrations.AddConstraint(
            model_name="chore",
            constraint=models.UniqueConstraint(fields=("study", "job"), name="chore_once"),
        ),
        migrations.AddConstraint(
            model_name="studylabel",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="study_label_once"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("sentence", None)), fields=["study"], name="examples"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(
                condition=models.Q(("text", "")), fields=("study", "sentence"), name="sentence_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(
                fields=("study", "rewrite"), name="rewrite_item_once"
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["study", "pool", "held", "draw"], name="emptiest_first"),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(fields=("item", "pool"), name="tally_once"),
        ),
    ]
