from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="due_at",
            field=models.DateTimeField(
                blank=True, help_text="It is not begun before then.", null=True
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="setbacks",
            field=models.PositiveSmallIntegerField(
                db_default=0, default=0, help_text="Passing failures in a row, such as outages."
            ),
        ),
    ]
