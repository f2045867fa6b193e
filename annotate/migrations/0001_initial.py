import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import annotate.models.people
import annotate.models.studies


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sensitivity", "0001_initial"),
    ]

    operations = [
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
                    "pool",
                    models.CharField(
                        choices=[("real", "Real"), ("simulated", "Simulated")], max_length=10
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
                ("arrived_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "excluded",
                    models.BooleanField(default=False, help_text="Left out of every analysis."),
                ),
            ],
            options={
                "ordering": ["id"],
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
                    "sentence",
                    models.ForeignKey(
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
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="annotate.item",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="annotate.participant",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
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
                    "title",
                    models.CharField(
                        default="Flip the text", help_text="For participants.", max_length=200
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("flip", "flip: people rewrite texts")],
                        default="flip",
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("draft", "Draft"), ("open", "Open"), ("closed", "Closed")],
                        default="open",
                        max_length=10,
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
                (
                    "editable",
                    models.CharField(
                        choices=[
                            ("all", "the whole text"),
                            ("first", "the first text of a pair"),
                            ("second", "the second text of a pair"),
                        ],
                        default="all",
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
                    "seed",
                    models.PositiveIntegerField(
                        default=0, help_text="Decides who gets which items."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="studies",
                        to="sensitivity.dataset",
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
            ],
            options={
                "verbose_name_plural": "studies",
                "ordering": ["-id"],
            },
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
                ("statement", models.TextField(help_text="Shown under a text with this label.")),
                ("request", models.TextField(help_text="Shown after the statement.")),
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
        migrations.AddField(
            model_name="item",
            name="label",
            field=models.ForeignKey(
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
                        choices=[("real", "Real"), ("simulated", "Simulated")], max_length=10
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
                        related_name="+",
                        to="annotate.item",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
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
            model_name="rewrite",
            constraint=models.UniqueConstraint(fields=("assignment", "key"), name="rewrite_once"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("study", "person"), name="takes_part_once"),
        ),
        migrations.AddConstraint(
            model_name="studylabel",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="study_label_once"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("study", "sentence"), name="item_once"),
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
