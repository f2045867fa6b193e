import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import sensitivity.models.tasks


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Estimate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                (
                    "claim",
                    models.UUIDField(
                        blank=True, help_text="Only the holder may store a result.", null=True
                    ),
                ),
                (
                    "touched_at",
                    models.DateTimeField(
                        blank=True, help_text="Queued, or last seen being worked on.", null=True
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("sensitivity", models.FloatField(null=True)),
                ("confirmed", models.FloatField(null=True)),
                ("confirmed_low", models.FloatField(null=True)),
                ("confirmed_high", models.FloatField(null=True)),
                (
                    "singleton",
                    models.FloatField(help_text="s(f, x): single words only.", null=True),
                ),
                (
                    "word_sensitivity",
                    models.JSONField(help_text="Each word's part of the sensitivity.", null=True),
                ),
                (
                    "segment_shares",
                    models.JSONField(
                        help_text="The fraction in each segment. Null if the sensitivity is 0.",
                        null=True,
                    ),
                ),
                (
                    "scores",
                    models.JSONField(
                        help_text="f of the sentence itself, for each label.", null=True
                    ),
                ),
                (
                    "seconds",
                    models.FloatField(help_text="Its part of its batch's time.", null=True),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "aliases",
                    models.CharField(
                        blank=True,
                        help_text="How files may spell it, separated by commas.",
                        max_length=300,
                    ),
                ),
                (
                    "statement",
                    models.TextField(
                        blank=True, help_text="Tells people that a text has this label."
                    ),
                ),
                (
                    "request",
                    models.TextField(
                        blank=True, help_text="Asks for a rewrite that has this label."
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=300, unique=True)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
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
                    "description",
                    models.TextField(blank=True, help_text="Source, credit and licence."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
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
                "verbose_name": "data set",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("words", models.JSONField()),
                ("variance", models.FloatField()),
                ("confirmed", models.FloatField()),
                (
                    "coordinate",
                    models.PositiveSmallIntegerField(help_text="The score that varied most."),
                ),
                (
                    "estimate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blocks",
                        to="sensitivity.estimate",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="estimate",
            name="prediction",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="sensitivity.label",
            ),
        ),
        migrations.CreateModel(
            name="Neighbour",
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
                    "phase",
                    models.CharField(
                        choices=[("search", "Search"), ("confirmation", "Confirmation")],
                        max_length=12,
                    ),
                ),
                ("scores", models.JSONField()),
                (
                    "block",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="neighbours",
                        to="sensitivity.block",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("preset", models.CharField(max_length=20)),
                ("settings", models.JSONField()),
                ("sampler", models.CharField(max_length=300)),
                ("task_model", models.CharField(max_length=300)),
                (
                    "label_map",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        validators=[sensitivity.models.tasks.validate_label_map],
                    ),
                ),
                ("sampler_revision", models.CharField(blank=True, max_length=100)),
                ("task_model_revision", models.CharField(blank=True, max_length=100)),
                ("precision", models.CharField(blank=True, max_length=20)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("finished", "Finished"),
                            ("stopped", "Stopped"),
                        ],
                        default="active",
                        max_length=10,
                    ),
                ),
                (
                    "imported",
                    models.BooleanField(
                        default=False,
                        editable=False,
                        help_text="Computed elsewhere. Its models' names are descriptions, and are never loaded.",
                    ),
                ),
                ("on_workers", models.BooleanField(default=False)),
                ("error", models.TextField(blank=True, help_text="Why the run stopped.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="sensitivity.dataset",
                        verbose_name="data set",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="estimate",
            name="run",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="estimates",
                to="sensitivity.run",
            ),
        ),
        migrations.CreateModel(
            name="Sentence",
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
                    "spans",
                    models.JSONField(
                        help_text="Where each word starts and ends, for each segment."
                    ),
                ),
                ("protected", models.JSONField(blank=True, default=list)),
                (
                    "marks",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Each marked run's first word, and the one after it.",
                    ),
                ),
                ("length", models.PositiveIntegerField(help_text="In words.")),
                (
                    "score",
                    models.FloatField(blank=True, help_text="If the task has a scale.", null=True),
                ),
                ("source_id", models.TextField(blank=True, verbose_name="id in the file")),
                ("split", models.TextField(blank=True)),
                (
                    "extra",
                    models.JSONField(
                        blank=True, default=dict, help_text="The file's other columns."
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sentences",
                        to="sensitivity.dataset",
                        verbose_name="data set",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sensitivity.label",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        help_text="The name that reports give the model.", max_length=300
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sensitivity.label",
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="sensitivity.sentence",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="estimate",
            name="sentence",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="estimates",
                to="sensitivity.sentence",
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("classes", "one of the labels"),
                            ("score", "a score, whose lower and upper half the two labels name"),
                            ("continuation", "which of the labels comes next in the text"),
                        ],
                        default="classes",
                        max_length=20,
                        verbose_name="the answer is",
                    ),
                ),
                (
                    "first_segment",
                    models.CharField(
                        blank=True,
                        help_text="For pairs: what the first text is called.",
                        max_length=50,
                    ),
                ),
                (
                    "second_segment",
                    models.CharField(
                        blank=True,
                        help_text="For pairs: what the second text is called.",
                        max_length=50,
                    ),
                ),
                ("lowest_score", models.FloatField(blank=True, null=True)),
                ("highest_score", models.FloatField(blank=True, null=True)),
                (
                    "marks",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="How many runs of words in each text the question is about. They never change.",
                        validators=[django.core.validators.MaxValueValidator(4)],
                    ),
                ),
                (
                    "treebank_layer",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("upos", "universal part of speech"),
                            ("xpos", "the treebank's own part of speech"),
                            ("deprels", "dependency label"),
                            ("heads", "where the head is"),
                        ],
                        help_text="For CoNLL-U files: the median word is marked, and gets this as its label.",
                        max_length=10,
                    ),
                ),
                (
                    "window",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "none"),
                            (3, "3 words"),
                            (5, "5 words"),
                            (7, "7 words"),
                            (9, "9 words"),
                        ],
                        default=0,
                        help_text="Estimates also try every subset of this window around a marked word.",
                    ),
                ),
                (
                    "hard_labels",
                    models.BooleanField(
                        default=False,
                        help_text="Estimates use the model's choice, not its probabilities.",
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
                    "open_request",
                    models.TextField(
                        blank=True,
                        help_text="With more than two labels: how to ask for any other label.",
                    ),
                ),
                (
                    "sampler",
                    models.CharField(
                        default="distilbert/distilroberta-base",
                        help_text="A Hugging Face name or a folder.",
                        max_length=300,
                    ),
                ),
                (
                    "sampler_prefix",
                    models.CharField(
                        blank=True,
                        help_text="Tells the sampler what kind of text follows, such as “Movie review:”.",
                        max_length=200,
                    ),
                ),
                (
                    "task_model",
                    models.CharField(
                        blank=True,
                        help_text="A Hugging Face name, a folder, or function:NAME for a registered function.",
                        max_length=300,
                    ),
                ),
                (
                    "label_map",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="From that model's labels to this task's, where their names differ.",
                        validators=[sensitivity.models.tasks.validate_label_map],
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="label",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="labels",
                to="sensitivity.task",
            ),
        ),
        migrations.AddField(
            model_name="dataset",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="datasets",
                to="sensitivity.task",
            ),
        ),
        migrations.CreateModel(
            name="Training",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                (
                    "claim",
                    models.UUIDField(
                        blank=True, help_text="Only the holder may store a result.", null=True
                    ),
                ),
                (
                    "touched_at",
                    models.DateTimeField(
                        blank=True, help_text="Queued, or last seen being worked on.", null=True
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("encoder", "a task model: a fine-tuned encoder"),
                            ("sampler", "a sampler, fine-tuned on the texts"),
                            ("majority", "a baseline: the majority class"),
                            ("boe", "a baseline: a bag of embeddings"),
                            ("bilstm", "a baseline: a BiLSTM without pretraining"),
                            ("hypothesis_only", "a baseline for pairs: the second text alone"),
                        ],
                        default="encoder",
                        max_length=20,
                    ),
                ),
                (
                    "split",
                    models.TextField(
                        blank=True, help_text="Train only on this split, and hold out the others."
                    ),
                ),
                (
                    "folds",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="For cross-validation, which is used when nothing is held out.",
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(20),
                        ],
                    ),
                ),
                (
                    "limit",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Train on no more sentences than this, chosen at random.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "base_model",
                    models.CharField(
                        blank=True,
                        help_text="A Hugging Face name or a folder to start from. If empty: the default.",
                        max_length=300,
                    ),
                ),
                ("base_revision", models.CharField(blank=True, max_length=100)),
                (
                    "epochs",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="If empty: the default for this kind.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "learning_rate",
                    models.FloatField(
                        blank=True, help_text="If empty: the default for this kind.", null=True
                    ),
                ),
                ("seed", models.PositiveIntegerField(default=0)),
                ("on_workers", models.BooleanField(default=False)),
                ("steps_done", models.PositiveIntegerField(default=0)),
                ("steps", models.PositiveIntegerField(default=0)),
                (
                    "output",
                    models.CharField(
                        blank=True, help_text="Within the data folder.", max_length=100
                    ),
                ),
                (
                    "results",
                    models.JSONField(blank=True, default=dict, help_text="Figures, by name."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="trainings",
                        to="sensitivity.dataset",
                        verbose_name="data set",
                    ),
                ),
                (
                    "test_dataset",
                    models.ForeignKey(
                        blank=True,
                        help_text="Hold out and predict this data set instead.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sensitivity.dataset",
                        verbose_name="test data set",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddConstraint(
            model_name="sentence",
            constraint=models.CheckConstraint(
                condition=models.Q(("length__gt", 0)), name="sentence_has_words"
            ),
        ),
        migrations.AddConstraint(
            model_name="prediction",
            constraint=models.UniqueConstraint(
                fields=("sentence", "model"), name="prediction_once_per_model"
            ),
        ),
        migrations.AddIndex(
            model_name="estimate",
            index=models.Index(fields=["run", "state", "id"], name="estimate_by_state"),
        ),
        migrations.AddConstraint(
            model_name="estimate",
            constraint=models.UniqueConstraint(
                fields=("run", "sentence"), name="estimate_once_per_run"
            ),
        ),
        migrations.AddConstraint(
            model_name="estimate",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("sensitivity__isnull", False), ("state", "done")),
                    models.Q(
                        models.Q(("state", "done"), _negated=True), ("sensitivity__isnull", True)
                    ),
                    _connector="OR",
                ),
                name="estimate_has_a_value_when_done",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("editable", "all"), ("first_segment", ""), ("second_segment", "")),
                    models.Q(
                        models.Q(("first_segment", ""), _negated=True),
                        models.Q(("second_segment", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="task_names_both_segments_or_none",
                violation_error_message="A task on pairs names both texts; any other names neither, and its whole text is editable.",
            ),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("task", "name"), name="label_name_once"),
        ),
        migrations.AddConstraint(
            model_name="training",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "done"), models.Q(("output", ""), _negated=True)),
                    models.Q(models.Q(("state", "done"), _negated=True), ("output", "")),
                    _connector="OR",
                ),
                name="training_has_an_output_when_done",
            ),
        ),
    ]
