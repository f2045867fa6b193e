from typing import Any

from django.db import migrations, models
from django.utils import timezone


def make_due(apps: Any, schema_editor: Any) -> None:
    """`due_at` also marked a message on its way, which must now be able to claim its job."""
    apps.get_model("annotate", "Chore").objects.update(due_at=timezone.now(), error="")


class Migration(migrations.Migration):
    dependencies = [
        ("annotate", "0002_same_values_in_both_databases"),
    ]

    operations = [
        migrations.AddField(
            model_name="chore",
            name="attempts",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="chore",
            name="claim",
            field=models.UUIDField(
                blank=True, help_text="Only the holder may store a result.", null=True
            ),
        ),
        migrations.AddField(
            model_name="chore",
            name="setbacks",
            field=models.PositiveSmallIntegerField(
                db_default=0, default=0, help_text="Passing failures in a row, such as outages."
            ),
        ),
        migrations.AddField(
            model_name="chore",
            name="state",
            field=models.CharField(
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
        migrations.AddField(
            model_name="chore",
            name="touched_at",
            field=models.DateTimeField(
                blank=True, help_text="Queued, or last seen being worked on.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="chore",
            name="due_at",
            field=models.DateTimeField(
                blank=True, help_text="It is not begun before then.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="chore",
            name="error",
            field=models.TextField(blank=True),
        ),
        migrations.RunPython(make_due, make_due),
    ]
