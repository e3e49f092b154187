"""Checking and submitting a script: a new one, a template, a file of the workspace, or an earlier job's."""

import shlex
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from accounts.grants.lifecycle import why_unusable
from accounts.models import Account, User
from accounts.permissions import accounts_used_by
from core.errors import Conflict, Problem
from gateway.form_posts.resend import ask_first
from gateway.portal.forms.base import account_choice, posted
from gateway.portal.forms.jobs import JobForm, initial_values
from gateway.portal.views.base import form_page, page
from gateway.portal.views.files.location import Location
from jobs.codes import FileCode
from jobs.files.paths import readable
from jobs.files.text import read_text
from jobs.models import Job, JobTemplate
from jobs.permissions import visible_jobs
from jobs.states import State
from jobs.submission import resubmit, submit, templates
from jobs.submission.dry_run import dry_run
from jobs.tracking.array_tasks import tasks_of
from sites.specs.job import MAX_SCRIPT_BYTES


@page("GET", "POST")
def new_job(request: HttpRequest, user: User) -> HttpResponse:
    return _job_form(request, user, None, {} if request.method == "POST" else _starting_point(request, user))


@page("GET", "POST")
def edit_job(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    job = get_object_or_404(visible_jobs(user), pk=pk)
    earlier = resubmit.payload_of(job).as_sent
    if "failed" in request.GET:
        earlier["only_tasks"] = [task for task, status in tasks_of(job).items() if status.state is not State.COMPLETED]
    return _job_form(request, user, job, earlier)


def _job_form(request: HttpRequest, user: User, earlier: Job | None, start: dict[str, Any]) -> HttpResponse:
    accounts = sorted(accounts_used_by(user).order_by("-created_at"), key=lambda account: bool(why_unusable(account)))
    form = JobForm(posted(request), initial=initial_values(start))
    form.fields["account"] = account_choice("Account", accounts)
    context: dict[str, Any] = {"accounts": accounts, "earlier": earlier}
    if form.is_valid() and "script" in form.given:
        with form.showing_refusals():
            changes = form.changes(start) if earlier else None
            spec = resubmit.changed_spec(earlier, user, changes) if earlier and changes else form.spec()
            if "save_template" in request.POST:
                account, _ = submit.check_request(sender=user, spec=spec)
                saved = templates.save_template(
                    account=account, author=user, name=form.given.get("template", ""), spec=spec
                )
                messages.success(request, f"The template “{saved}” is saved.")
                return redirect(f"{reverse('new_job')}?template={saved.pk}")
            if form.is_sent and earlier and changes:
                return redirect("job", resubmit.resubmit(job=earlier, sender=user, changes=changes).pk)
            if form.is_sent:
                return redirect("job", submit.submit_job(sender=user, spec=spec).pk)
            result = dry_run(sender=user, spec=spec)
            context |= {"dry_run": result, "verdict": result.verdict}
            form.show(result.verdict.errors, result.verdict.warnings)
    if "HX-Request" in request.headers:
        return form_page(request, "parts/job_check", form, **context)
    saved_templates = JobTemplate.objects.filter(account__in=accounts).select_related("account").defer("request")
    return form_page(request, "job_form", form, templates=saved_templates, examples=_examples(accounts), **context)


def _examples(accounts: list[Account]) -> list[tuple[Account, str, str]]:
    """List each site's example scripts, with the account that they would run under."""
    one_for_each_site = {account.site_id: account for account in reversed(accounts)}.values()
    return [
        (account, name, example.title)
        for account in one_for_each_site
        for name, example in account.site.profile.templates.items()
    ]


def _starting_point(request: HttpRequest, user: User) -> dict[str, Any]:
    """Return the job request that the link asks the form to start from."""
    account_id = request.GET.get("account", "")
    start: dict[str, Any] = {"account": account_id}
    with suppress(ValidationError, KeyError):
        if "template" in request.GET:
            template = _template(user, request.GET["template"])
            return dict(template.request, account=str(template.account_id))
        if "file" in request.GET:
            return start | _request_for(Location.of(request, user, account_id, "file"))
        if "example" in request.GET:
            site = get_object_or_404(accounts_used_by(user), pk=account_id).site
            return start | {"script": site.profile.templates[request.GET["example"]].script}
        return start
    raise Http404


def _request_for(here: Location) -> dict[str, Any]:
    file = read_text(here.workspace, here.path, MAX_SCRIPT_BYTES)
    if file.text is None or not file.is_whole:
        raise Conflict(
            Problem(FileCode.WRONG_FILE_KIND, "A script is UTF-8 text of up to 1 MiB.", "Choose another file.")
        )
    script = file.text
    if here.name.endswith(".py") and "\n#SBATCH" not in script and "\n#$" not in script:
        script = f"#!/bin/bash\npython3 {shlex.quote(f'./{here.name}')}\n"
    return {"script": script, "script_name": here.name, "workdir": readable(here.parent.path)}


def _template(user: User, pk: UUID | str) -> JobTemplate:
    return get_object_or_404(JobTemplate.objects.filter(account__in=accounts_used_by(user)), pk=pk)


@page("POST")
def delete_template(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    template = _template(user, pk)
    text = "Nobody in the account can start from it any more. Jobs that came from it are not affected."
    if question := ask_first(request, f"Delete the template “{template}”?", text, "Delete", reverse("new_job")):
        return question
    templates.delete_template(template=template, actor=user)
    messages.success(request, f"The template “{template}” is deleted.")
    return redirect("new_job")
