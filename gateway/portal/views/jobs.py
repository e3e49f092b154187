"""A job's page, and its buttons. The browser asks for its state again until the job has ended."""

import hashlib
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.models import User
from accounts.permissions import uses_account
from core.validation import validate
from gateway.form_posts.resend import ask_first
from gateway.portal.charts import job_plots
from gateway.portal.progress import history_of
from gateway.portal.views.base import announced, page
from gateway.portal.views.job_log import choose_log
from jobs.control import actions
from jobs.models import Job, Payload
from jobs.permissions import may_control, require_control, visible_jobs
from jobs.schemas import JobChanges
from jobs.states import State
from jobs.submission.resubmit import resubmit
from jobs.tracking.array_tasks import failed_first
from jobs.usage.measurements import usage_of_job
from sites.directives.paths import is_absolute

TASKS_ON_A_PAGE = 50


@page("GET")
def job_page(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    job = _find(user, pk)
    payload = Payload.objects.filter(job=job).first()
    context = {
        "payload": payload,
        "folder": payload.launch.workdir if payload and uses_account(user, job.account) else None,
        "is_own_folder": bool(payload and is_absolute(payload.launch.workdir)),
        "choice": choose_log(request, job),
        "or_output": None if "stream" in request.GET else "yes",
    }
    return render(request, "portal/job.html", _standing(job, user) | _tasks(request, job) | _usage(job, user) | context)


@page("GET")
def job_state(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """Send the job's state if it has changed.

    204 leaves the page alone, and with it the focus and any selected text.
    """
    job = _find(user, pk)
    standing = _standing(job, user)
    if request.GET.get("seen") == standing["version"]:
        return HttpResponse(status=204)
    if job.state == State.FAILED and not request.GET.keys() & {"stream", "task"}:
        return HttpResponse(headers={"HX-Refresh": "true"})  # so that it opens on its error
    return render(request, "portal/parts/job_update.html", standing | _tasks(request, job) | _usage(job, user))


@page("GET")
def job_usage(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """Send what a running job uses. It is a request of its own, so that a slow cluster does not hold up the page."""
    job = _find(user, pk)
    template = "portal/parts/job_usage.html" if "HX-Request" in request.headers else "portal/usage.html"
    return render(request, template, {"job": job} | _usage(job, user, ask_cluster=True))


@page("POST")
def cancel(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    job = _find(user, pk)
    require_control(job, user)
    text = "It is stopped, and cannot be continued. What it has written stays."
    if question := ask_first(request, f"Cancel {job.name}?", text, "Cancel the job", reverse("job", args=[pk])):
        return question
    with announced(request, "Cancellation requested."):
        actions.cancel(job=job, actor=user)
    return redirect("job", pk)


@page("POST")
def set_hold(request: HttpRequest, user: User, pk: UUID, on_hold: bool) -> HttpResponse:
    with announced(request, "Hold requested." if on_hold else "Release requested."):
        actions.set_hold(job=_find(user, pk), actor=user, on_hold=on_hold)
    return redirect("job", pk)


@page("POST")
def run_again(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    changes = validate(JobChanges, {"only_failed": "only_failed" in request.POST})
    return redirect("job", resubmit(job=_find(user, pk), sender=user, changes=changes).pk)


def _find(user: User, pk: UUID) -> Job:
    return get_object_or_404(visible_jobs(user), pk=pk)


def _tasks(request: HttpRequest, job: Job) -> dict[str, Any]:
    if not job.tasks:
        return {}
    state = request.GET.get("state")
    tasks = [(number, task) for number, task in failed_first(job).items() if state in (None, task.state)]
    return {"tasks": Paginator(tasks, TASKS_ON_A_PAGE).get_page(request.GET.get("page"))}


def _usage(job: Job, user: User, *, ask_cluster: bool = False) -> dict[str, Any]:
    if not (job.started_at and (job.is_final or ask_cluster)):
        return {}
    usage = usage_of_job(job, user)
    placement = job.placement
    # What one node used cannot be set against what all of them were given.
    asked = {name: placement[name] if placement["nodes"] == 1 else None for name in ("cpus", "memory_mib")}
    return {"usage": usage, "asked": asked, "plots": job_plots(usage, **asked)}


def _standing(job: Job, user: User) -> dict[str, Any]:
    history = history_of(job)
    counts = job.task_counts or {}
    facts: tuple[object, ...] = (
        job.state,
        job.detail,
        job.pending_action,
        job.on_hold,
        job.scheduler_job_id,
        counts,
        history[-1:],
    )
    facts += (job.nodes, job.idle_ends_at)
    return {
        "job": job,
        "history": history,
        "version": hashlib.sha256(repr(facts).encode()).hexdigest()[:12],
        "may_control": may_control(job, user),
        "may_open": job.app and job.state == State.RUNNING and job.owner_id == user.pk and not job.pending_action,
        "has_app_addresses": bool(settings.APPS_URL),
        "may_hold": not job.held_by_admin or user.administers(job.site_id),
        "may_run_again": job.is_final
        and not job.parent_id
        and (job.app or not job.interactive)
        and uses_account(user, job.account),
        "has_failed_tasks": State.COMPLETED in counts and len(counts) > 1,
    }
