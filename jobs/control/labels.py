"""Changing a job's labels."""

from django.db import transaction

from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import User
from core.codes import InputCode
from core.errors import Problem, Refusal
from jobs.models import Job, Label
from jobs.permissions import require_control
from jobs.schemas import LabelChanges
from jobs.transitions import lock_jobs
from sites.specs.job import MAX_LABELS


def relabel(*, job: Job, actor: User, changes: LabelChanges) -> None:
    require_control(job, actor)
    row = Job.objects.filter(pk=job.pk)
    with transaction.atomic():
        before = lock_jobs(row)[0].labels
        labels = {name: value for name, value in (before | changes.labels).items() if value is not None}
        if len(labels) > MAX_LABELS:
            detail = f"The job would have {len(labels)} labels, and may have {MAX_LABELS}."
            raise Refusal(Problem(InputCode.INVALID_VALUE, detail, "Remove some, with null.", "labels"))
        if labels != before:
            row.update(labels=labels)
            job.label_rows.all().delete()
            Label.objects.bulk_create(Label(job=job, name=name, value=value) for name, value in labels.items())
            record_event(EventKind.JOB_LABELLED, subject=job, owner_id=job.owner_id, actor=actor, labels=changes.labels)
    job.labels = labels
