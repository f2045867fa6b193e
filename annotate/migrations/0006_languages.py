"""A stored study's pages were in English, whatever the language of its data set."""

import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotate", "0005_stored_studies_get_a_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="reports",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="The browser's key of each report that was made, so that a late copy is known.",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="language",
            field=models.CharField(
                blank=True,
                default="en",
                help_text="Of the participant's pages: a code such as en or de. If empty: the data set's.",
                max_length=35,
                validators=[
                    django.core.validators.RegexValidator(
                        "\\A[a-z]{2,3}(-[A-Za-z0-9]{2,8})*\\Z",
                        "Use a code such as de, pt-BR or zh.",
                    )
                ],
            ),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="study",
            name="markdown",
            field=models.BooleanField(
                default=False,
                help_text="With # headings, - lists, **bold**, *italics* and [links](https://example.org).",
                verbose_name="read consent and instructions as Markdown",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="strings",
            field=models.JSONField(
                blank=True,
                default=dict,
                editable=False,
                help_text="Its own wording of the pages' strings.",
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="language",
            field=models.CharField(
                blank=True,
                default="en",
                help_text="Of the participant's pages: a code such as en or de. If empty: the data set's.",
                max_length=35,
                validators=[
                    django.core.validators.RegexValidator(
                        "\\A[a-z]{2,3}(-[A-Za-z0-9]{2,8})*\\Z",
                        "Use a code such as de, pt-BR or zh.",
                    )
                ],
            ),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="version",
            name="markdown",
            field=models.BooleanField(
                default=False,
                help_text="With # headings, - lists, **bold**, *italics* and [links](https://example.org).",
                verbose_name="read consent and instructions as Markdown",
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="strings",
            field=models.JSONField(
                blank=True,
                default=dict,
                editable=False,
                help_text="Its own wording of the pages' strings.",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="consent",
            field=models.TextField(
                blank=True, help_text="If empty, people are not asked for consent."
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="instructions",
            field=models.TextField(blank=True, help_text="If empty: built-in ones."),
        ),
        migrations.AlterField(
            model_name="version",
            name="consent",
            field=models.TextField(
                blank=True, help_text="If empty, people are not asked for consent."
            ),
        ),
        migrations.AlterField(
            model_name="version",
            name="instructions",
            field=models.TextField(blank=True, help_text="If empty: built-in ones."),
        ),
    ]
