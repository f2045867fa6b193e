from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sensitivity", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="estimate",
            name="due_at",
            field=models.DateTimeField(
                blank=True, help_text="It is not begun before then.", null=True
            ),
        ),
        migrations.AddField(
            model_name="estimate",
            name="setbacks",
            field=models.PositiveSmallIntegerField(
                db_default=0, default=0, help_text="Passing failures in a row, such as outages."
            ),
        ),
        migrations.AddField(
            model_name="training",
            name="due_at",
            field=models.DateTimeField(
                blank=True, help_text="It is not begun before then.", null=True
            ),
        ),
        migrations.AddField(
            model_name="training",
            name="setbacks",
            field=models.PositiveSmallIntegerField(
                db_default=0, default=0, help_text="Passing failures in a row, such as outages."
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="lane",
            field=models.CharField(
                blank=True,
                choices=[("long", "Long"), ("short", "Short")],
                db_default="",
                help_text="If empty: both.",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="estimate",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["run"], name="postponed"
            ),
        ),
    ]
