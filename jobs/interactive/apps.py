"""Starting an app. It is an ordinary job, whose script comes from the site's profile."""

import hashlib
import shlex
from importlib.resources import files
from typing import Any

from django.db import transaction
from pydantic import Field, create_model

from accounts.models import Account, User
from core.validation import Name, StrictModel, validate
from jobs.models import Job
from jobs.states import OPEN, State
from jobs.submission.idempotency import submit_once
from jobs.submission.submit import check_and_draft, store_jobs, submit_job
from jobs.submission.validation import JobChecker
from sites.profiles.apps import App
from sites.specs.job import JobSpec

SETUP_LABEL = "installs"
_INSTALL = files(__package__).joinpath("install_app.sh").read_text()
_JOB_FIELDS: dict[str, Any] = {
    name: (JobSpec.model_fields[name].annotation, JobSpec.model_fields[name])
    for name in (
        "account",
        "name",
        "resources",
        "modules",
        "env",
        "workdir",
        "labels",
        "depends_on",
        "notify",
        "setup",
        "venv",
        "mounts",
    )
}
_AppFields: Any = create_model("AppFields", __base__=StrictModel, **_JOB_FIELDS)


class AppSpec(_AppFields):
    """An app to start. The other fields are those of a job."""

    app: Name = Field(description="Such as `jupyter`, `vscode`, `tensorboard` or `terminal`.")


def job_spec(*, sender: User, spec: AppSpec) -> JobSpec:
    """Return the job that runs the app."""
    fields = {field: getattr(spec, field) for field in _JOB_FIELDS}
    account = JobChecker(sender, []).account(fields["account"])
    name = spec.app.lower()
    # Policy refuses an app that the profile lacks, with the choices.
    app = account.site.profile.apps.get(name) or App(title=name, command="false")
    return validate(
        JobSpec,
        fields
        | {
            "account": str(account.pk),
            "name": fields["name"] or app.title,
            "app": name,
            "interactive": app.listens_on == "terminal",
            "modules": list(dict.fromkeys([*app.modules, *fields["modules"]])),
            "script": f"#!/bin/bash\n{_provide(name, app)}{app.command.strip()}\n",
        },
    )


def start_app(*, sender: User, spec: AppSpec, key: str = "") -> Job:
    """Submit an app. If its program may have to be installed, a setup job does that first, without holding a GPU."""

    def make(key_fields: dict[str, str]) -> list[Job]:
        draft = check_and_draft(sender, job_spec(sender=sender, spec=spec), **key_fields)
        with transaction.atomic():
            if setup := _unfinished_setup(sender, draft.job.account, draft.spec):
                draft.spec.depends_on.append(setup.pk)
            return store_jobs([draft])

    return submit_once(sender, key, spec.model_dump(), make)[0]


def _provide(name: str, app: App) -> str:
    return f"{_INSTALL}{shlex.join(['jg_provide', name, app.program, *app.packages])} || exit\n" if app.program else ""


def _unfinished_setup(sender: User, account: Account, spec: JobSpec) -> Job | None:
    """Return the job that installs the app, submitting it if need be, or None if there is nothing to wait for."""
    assert spec.app
    app = account.site.profile.apps[spec.app]
    if not app.packages or spec.setup:
        return None
    Account.objects.select_for_update(no_key=True).get(pk=account.pk)  # or two clicks would each submit one
    script = f"#!/bin/bash\n{_provide(spec.app, app)}"
    label = f"{spec.app} {hashlib.sha256(repr([app.packages, app.modules]).encode()).hexdigest()[:8]}"
    earlier = account.jobs.filter(label_rows__name=SETUP_LABEL, label_rows__value=label)
    if earlier.filter(state=State.COMPLETED).exists():
        return None
    request = {"account": str(account.pk), "name": f"Install {app.title}", "script": script, "setup": True}
    request |= {"modules": app.modules, "labels": {SETUP_LABEL: label}}
    return earlier.filter(state__in=OPEN).first() or submit_job(sender=sender, spec=validate(JobSpec, request))
