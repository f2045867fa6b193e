import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import sensitivity.models.tasks


class Migration(migrations.Migration):
    dependencies = [
        ("sensitivity", "0002_one_way_to_run_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="EndpointAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="A hash of the request.", max_length=64, unique=True
                    ),
                ),
                (
                    "answer",
                    models.TextField(
                        blank=True, help_text="JSON as text, which can spell any character."
                    ),
                ),
                ("touched_at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="dataset",
            name="language",
            field=models.CharField(
                blank=True,
                help_text="A code such as de or zh. It chooses the default sampler. If empty: English.",
                max_length=35,
                validators=[
                    django.core.validators.RegexValidator(
                        "\\A[a-z]{2,3}(-[A-Za-z0-9]{2,8})*\\Z",
                        "Use a code such as de, pt-BR or zh.",
                    )
                ],
            ),
        ),
        migrations.AddField(
            model_name="estimate",
            name="left_out",
            field=models.PositiveIntegerField(
                db_default=0,
                default=0,
                help_text="Neighbours that were not written, or whose label could not be read.",
            ),
        ),
        migrations.AddField(
            model_name="label",
            name="answer",
            field=models.CharField(
                blank=True,
                help_text="What a prompted model replies. If empty: the name.",
                max_length=100,
            ),
        ),
        migrations.AddField(
            model_name="prediction",
            name="source",
            field=models.CharField(
                blank=True,
                help_text="Identifies the model that made it here, if any did.",
                max_length=100,
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="calls",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="max_calls",
            field=models.PositiveBigIntegerField(
                blank=True,
                help_text="To endpoints. It stops there, until you raise this. If empty: no cap.",
                null=True,
                validators=[django.core.validators.MinValueValidator(1)],
                verbose_name="most calls",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="neighbour_findings",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="run",
            name="prompts",
            field=models.JSONField(
                blank=True,
                default=dict,
                help_text="Of the task model and the sampler, if prompted.",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="replies",
            field=models.JSONField(blank=True, default=dict, help_text="As `ReplyCounts`."),
        ),
        migrations.AddField(
            model_name="run",
            name="tokens_in",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="tokens_out",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="task",
            name="examples",
            field=models.JSONField(
                blank=True, default=list, help_text="What a prompted model is shown first."
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="prompt",
            field=models.TextField(
                blank=True,
                help_text="For a prompted task model, with {text} and for pairs {text_pair}. If empty: one is made from the labels and their statements.",
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="sampler",
            field=models.CharField(
                default="distilbert/distilroberta-base",
                help_text="A Hugging Face name or a folder. Put prompt: before it for an instruction-tuned model, or name an endpoint:NAME or a function:NAME that this server has.",
                max_length=300,
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="task_model",
            field=models.CharField(
                blank=True,
                help_text="A Hugging Face name or a folder. Put prompt: before it for an instruction-tuned model, or name an endpoint:NAME or a function:NAME that this server has.",
                max_length=300,
            ),
        ),
        migrations.CreateModel(
            name="Trial",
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
                (
                    "setbacks",
                    models.PositiveSmallIntegerField(
                        db_default=0,
                        default=0,
                        help_text="Passing failures in a row, such as outages.",
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True, help_text="It is not begun before then.", null=True
                    ),
                ),
                ("error", models.TextField(blank=True)),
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
                (
                    "prompts",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Of the task model and the sampler, if prompted.",
                    ),
                ),
                ("sampler_revision", models.CharField(blank=True, max_length=100)),
                ("task_model_revision", models.CharField(blank=True, max_length=100)),
                ("precision", models.CharField(blank=True, max_length=20)),
                (
                    "max_calls",
                    models.PositiveBigIntegerField(
                        blank=True,
                        help_text="To endpoints. It stops there, until you raise this. If empty: no cap.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="most calls",
                    ),
                ),
                ("calls", models.PositiveBigIntegerField(default=0)),
                ("tokens_in", models.PositiveBigIntegerField(default=0)),
                ("tokens_out", models.PositiveBigIntegerField(default=0)),
                (
                    "replies",
                    models.JSONField(blank=True, default=dict, help_text="As `ReplyCounts`."),
                ),
                ("neighbour_findings", models.JSONField(blank=True, default=dict)),
                ("on_workers", models.BooleanField(default=False)),
                ("size", models.PositiveIntegerField(verbose_name="sentences")),
                ("done", models.PositiveIntegerField(default=0)),
                (
                    "neighbours",
                    models.PositiveSmallIntegerField(default=12, help_text="How many to show."),
                ),
                (
                    "keep_as",
                    models.CharField(
                        blank=True,
                        help_text="The name under which its predictions are stored.",
                        max_length=300,
                    ),
                ),
                (
                    "results",
                    models.JSONField(
                        blank=True, default=dict, help_text="As `trials.findings` reads it."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="sensitivity.dataset",
                        verbose_name="data set",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
    ]
