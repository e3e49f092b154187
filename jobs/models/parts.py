"""What belongs to one job, and is kept outside its row."""

from typing import Any

from django.db import models

from jobs.models.job import Job
from sites.specs.verdict import Launch


class Payload(models.Model):
    """What goes to the cluster. It can be large, and is kept apart so that lists and polls do not load it."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True)
    request = models.JSONField(help_text="As it was sent, but for secrets, and for a script that `launch_json` has.")
    secrets = models.JSONField(default=dict, help_text="Encrypted values, by name.")
    directives = models.JSONField()
    launch_json = models.JSONField()

    def __str__(self) -> str:
        return str(self.job_id)

    @property
    def launch(self) -> Launch:
        return Launch(**self.launch_json)

    @property
    def as_sent(self) -> dict[str, Any]:
        return {"script": self.launch_json["script"], **self.request}


class ArrayTasks(models.Model):
    """The states of an array's tasks. It is one row, so that a poll reads and writes 10,000 as cheaply as ten."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True)
    text = models.TextField(help_text="JSON: see `jobs.tracking.array_tasks`.")

    def __str__(self) -> str:
        return str(self.job_id)


class Measurement(models.Model):
    """What an ended job used, if anything was measured. It is kept apart so that lists do not load it."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True)
    text = models.TextField(help_text="JSON: see `jobs.usage.statistics`.")

    def __str__(self) -> str:
        return str(self.job_id)


class Label(models.Model):
    """An entry of `Job.labels`, to search by. The databases disagree on JSON keys that hold digits or quotes."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="label_rows")
    name = models.CharField(max_length=200)
    value = models.CharField(max_length=200)

    class Meta:
        indexes = [models.Index(fields=["name", "value"])]

    def __str__(self) -> str:
        return f"{self.name}={self.value}"


class Dependency(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="dependencies")
    on = models.ForeignKey(Job, models.PROTECT, related_name="+")
    must_complete = models.BooleanField(help_text="Otherwise it need only have ended.")
    is_due = models.BooleanField(
        default=True, help_text="It is new, or `on` has ended, and the worker has yet to look."
    )

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(is_due=True), name="dependencies_to_review")]

    def __str__(self) -> str:
        return str(self.on_id)
