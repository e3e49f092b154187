from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0005_parking")]

    operations = [
        migrations.RenameModel("PersonTotal", "UserTotal"),
        migrations.RenameModel("ShapeTotal", "SizeTotal"),
        migrations.RenameModel("StrayJob", "ExternalJob"),
        migrations.RenameModel("TaskSheet", "ArrayTasks"),
        migrations.RenameField("job", "order", "pending_action"),
        migrations.RenameField("job", "order_due_at", "action_due_at"),
        migrations.AlterModelOptions(
            name="externaljob",
            options={
                "verbose_name": "job submitted outside the gateway",
                "verbose_name_plural": "jobs submitted outside the gateway",
            },
        ),
        migrations.AlterField(
            model_name="arraytasks",
            name="text",
            field=models.TextField(help_text="JSON: see `jobs.tracking.array_tasks`."),
        ),
        migrations.AlterField(
            model_name="externaljob",
            name="scheduler_job_id",
            field=models.CharField(max_length=100),
        ),
        migrations.AlterField(
            model_name="job",
            name="is_rolled_up",
            field=models.BooleanField(default=False, help_text="It is in the totals of `jobs.usage.rollup`."),
        ),
        migrations.AlterField(
            model_name="job",
            name="scheduler_job_id",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AlterField(
            model_name="measurement",
            name="text",
            field=models.TextField(help_text="JSON: see `jobs.usage.statistics`."),
        ),
    ]
