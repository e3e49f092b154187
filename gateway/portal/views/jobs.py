"""A job's page. Its state and its log are parts that the browser asks for again until the job has ended."""

import hashlib
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.models import User
from core.errors import Refusal, Unavailable
from gateway.portal.charts import job_plots
from gateway.portal.forms.base import Form
from gateway.portal.progress import history_of
from gateway.portal.views.base import announced, page
from jobs.control import actions
from jobs.logs.read import as_on_a_terminal, last_bytes
from jobs.models import Job, Payload
from jobs.permissions import may_control, visible_jobs
from jobs.usage.measurements import usage_of_job

TAIL_BYTES = 64 << 10


class LogChoice(Form):
    stream = forms.ChoiceField(choices=[("stdout", "Output"), ("stderr", "Errors")], required=False)
    task = forms.IntegerField(required=False)


@page("GET")
def job_page(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    job = _find(user, pk)
    context = {"payload": Payload.objects.filter(job=job).first(), "choice": _choice(request, job)}
    return render(request, "portal/job.html", _standing(job, user) | _usage(job) | context)


@page("GET")
def job_state(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """Send the job's state if it has changed.

    204 leaves the page alone, and with it the focus and any selected text.
    """
    job = _find(user, pk)
    standing = _standing(job, user)
    if request.GET.get("seen") == standing["version"]:
        return HttpResponse(status=204)
    return render(request, "portal/parts/job_update.html", standing | _usage(job))


@page("GET")
def job_log(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    job = _find(user, pk)
    context: dict[str, Any] = {"job": job, "choice": _choice(request, job), "goes_on": not job.is_final}
    try:
        start, tail = last_bytes(job, TAIL_BYTES, reader=user, **context["choice"])
        end = start + len(tail)
        if request.GET.get("seen") == str(end) and not job.is_final:
            return HttpResponse(status=204)
        context |= {"text": as_on_a_terminal(tail.decode(errors="replace")), "is_cut": bool(start), "seen": end}
    except Refusal as refusal:
        context |= {"problem": refusal.problems[0], "goes_on": isinstance(refusal, Unavailable)}
    return render(request, "portal/parts/log.html", context)


@page("POST")
def cancel(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    with announced(request, "Cancellation requested."):
        actions.cancel(job=_find(user, pk), actor=user)
    return redirect("job", pk)


@page("POST")
def set_hold(request: HttpRequest, user: User, pk: UUID, on_hold: bool) -> HttpResponse:
    with announced(request, "Hold requested." if on_hold else "Release requested."):
        actions.set_hold(job=_find(user, pk), actor=user, on_hold=on_hold)
    return redirect("job", pk)


def _find(user: User, pk: UUID) -> Job:
    return get_object_or_404(visible_jobs(user), pk=pk)


def _choice(request: HttpRequest, job: Job) -> dict[str, Any]:
    return {"stream": "stdout"} | ({"task": job.tasks[0]} if job.tasks else {}) | LogChoice(request.GET).given


def _usage(job: Job) -> dict[str, Any]:
    if not (job.is_final and job.started_at):
        return {}
    usage = usage_of_job(job)
    placement = job.placement
    # What one node used cannot be set against what all of them were given.
    asked = {name: placement[name] if placement["nodes"] == 1 else None for name in ("cpus", "memory_mib")}
    return {"usage": usage, "asked": asked, "plots": job_plots(usage, **asked)}


def _standing(job: Job, user: User) -> dict[str, Any]:
    history = history_of(job)
    facts = (job.state, job.detail, job.pending_action, job.on_hold, job.scheduler_job_id, history[-1:])
    version = hashlib.sha256(repr(facts).encode()).hexdigest()[:12]
    return {"job": job, "history": history, "version": version, "may_control": may_control(job, user)}
