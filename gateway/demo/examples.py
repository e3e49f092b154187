"""Example people, requests and jobs, so that every page has something to show. Nothing waits for the jobs."""

from accounts.models import AccountRequest, User
from accounts.requests.review import approve
from accounts.requests.submit import request_account
from accounts.schemas import Application, Approval
from accounts.users.users import add_user
from core.validation import validate
from jobs.control.actions import cancel
from jobs.submission.submit import submit_job
from sites.specs.job import JobSpec

TRAIN = {"name": "train", "gpus": 1, "gpu_memory": "16G", "memory": "32G", "disk": "100G"}
WIDE = {"name": "wide", "gpus": 4, "gpu_memory": "32G", "memory": "128G", "disk": "1T"}
EPOCHS = 'for epoch in 1 2 3; do echo "epoch $epoch of an example, loss 0.$((9 / epoch))"; sleep 1; done'
TYPO = 'echo "An example of a failure: data/train.csv is missing." >&2; exit 2'


def add_examples(site: str, account: str) -> None:
    if User.objects.filter(email="newcomer@example.edu").exists():
        return
    student, tutor, admin = (User.objects.get(email=f"{role}@example.edu") for role in ("student", "tutor", "admin"))

    _ask(add_user(email="newcomer@example.edu"), site, "Example: birdsong recognition", TRAIN)
    waiting = _ask(add_user(email="applicant@example.edu"), site, "Example: storm forecasts", TRAIN, WIDE)
    approve(request=waiting, actor=tutor, approval=Approval(note="An example of a tutor's decision: I supervise this."))

    researcher = add_user(email="researcher@example.edu", employee=True)
    approve(request=_ask(researcher, site, "Example: language models", TRAIN, WIDE), actor=admin, approval=Approval())
    for gpus in (1, 2):
        submit_job(sender=researcher, spec=_job(f"example-on-{gpus}", EPOCHS, gpus))

    submit_job(sender=student, spec=_job("example-training", EPOCHS, account=account))
    submit_job(sender=student, spec=_job("example-failure", TYPO, account=account))
    cancel(
        job=submit_job(sender=student, spec=_job("example-cancelled", EPOCHS, account=account, hold=True)),
        actor=student,
    )


def _ask(applicant: User, site: str, project: str, *job_classes: object) -> AccountRequest:
    application = {
        "site": site,
        "project": project,
        "description": "An example that the demo made up.",
        "duration_months": 6,
        "tutor_email": None if applicant.is_employee else "tutor@example.edu",
        "job_classes": list(job_classes),
    }
    return request_account(applicant=applicant, application=validate(Application, application))


def _job(name: str, script: str, gpus: int = 1, **fields: object) -> JobSpec:
    resources = {"gpus": gpus, "gpu_memory": "16G", "memory": f"{16 * gpus}G", "walltime": "10m"}
    return validate(JobSpec, {"name": name, "script": f"#!/bin/bash\n{script}\n", "resources": resources, **fields})
