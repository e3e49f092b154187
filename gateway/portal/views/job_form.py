"""Checking and submitting a script."""

import hashlib
import secrets
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.grants.lifecycle import why_unusable
from accounts.models import User
from accounts.permissions import accounts_used_by
from core.validation import validate
from gateway.portal.forms.base import Form, Paragraphs, account_choice, posted, text
from gateway.portal.views.base import form_page, page
from jobs.submission import submit
from jobs.submission.dry_run import dry_run
from sites.specs.job import JobSpec, Resources


class JobForm(Form):
    name = text("Name", required=False)
    script = Paragraphs(rows=12, code=True, help_text="Its own #SBATCH or #$ lines are read and checked too.")
    gpus = forms.IntegerField(label="GPUs", required=False)
    gpu_memory = text("GPU memory", "e.g. 16G", required=False)
    cpus = forms.IntegerField(label="CPUs", required=False)
    memory = text("Main memory", "e.g. 32G", required=False)
    walltime = text("Time limit", "e.g. 2h", required=False)
    modules = text("Modules", "e.g. cuda", required=False)
    workdir = text("Folder in the workspace", required=False)
    array = text("Array of tasks", "e.g. 1-10", required=False)
    setup = forms.BooleanField(label="A setup job: no GPU, to install packages or download data", required=False)
    hold = forms.BooleanField(label="Hold it until I release it", required=False)
    notify = forms.BooleanField(label="Mail me when it ends", required=False)
    nonce = forms.CharField(widget=forms.HiddenInput, initial=secrets.token_hex)

    @property
    def resources(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in Resources.model_fields]

    def spec(self) -> JobSpec:
        given = self.given
        del given["nonce"]
        given["resources"] = {name: given.pop(name) for name in Resources.model_fields if name in given}
        given["modules"] = given.get("modules", "").replace(",", " ").split()
        given["notify"] = ["end"] if given["notify"] else []
        return validate(JobSpec, given)

    def key(self, spec: JobSpec) -> str:
        """Return the idempotency key. A second click makes no second job. Going back and changing something does."""
        return hashlib.sha256(f"{self.given['nonce']}{spec.model_dump_json()}".encode()).hexdigest()


@page("GET", "POST")
def new_job(request: HttpRequest, user: User) -> HttpResponse:
    accounts = sorted(accounts_used_by(user).order_by("-created_at"), key=lambda account: bool(why_unusable(account)))
    form = JobForm(posted(request), initial={"account": request.GET.get("account")})
    form.fields["account"] = account_choice("Account", accounts)
    context: dict[str, Any] = {"has_account": bool(accounts)}
    if form.is_valid() and {"script", "nonce"} <= form.given.keys():
        with form.showing_refusals():
            spec = form.spec()
            if form.is_sent:
                return redirect("job", submit.submit_job(sender=user, spec=spec, key=form.key(spec)).pk)
            result = dry_run(sender=user, spec=spec)
            context |= {"dry_run": result, "verdict": result.verdict}
            form.show(result.verdict.errors, result.verdict.warnings)
    return form_page(request, "parts/job_check" if "HX-Request" in request.headers else "job_form", form, **context)
