"""A job's log, in parts that are added to the page, so that what is there can be scrolled and selected."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.models import User
from core.errors import Refusal, Unavailable
from gateway.portal.forms.base import Form
from gateway.portal.views.base import page
from jobs.logs.read import as_on_a_terminal, last_bytes
from jobs.models import Job
from jobs.permissions import visible_jobs
from jobs.states import State
from jobs.tracking.array_tasks import failed_first

PART_BYTES = 64 << 10


class LogChoice(Form):
    stream = forms.ChoiceField(choices=[("stdout", "Output"), ("stderr", "Errors")], required=False)
    task = forms.IntegerField(required=False)


class LogPart(Form):
    after = forms.IntegerField(required=False, min_value=0)
    before = forms.IntegerField(required=False, min_value=0)
    seen = forms.IntegerField(required=False)


def choose_log(request: HttpRequest, job: Job) -> dict[str, Any]:
    """Return the stream and the task that are asked for. By default, a job that has failed opens on its error."""
    choice = LogChoice(request.GET).given
    has_failed = job.state == State.FAILED
    if job.tasks:
        tasks = failed_first(job)
        task = choice.setdefault("task", next(iter(tasks)))
        has_failed = task in tasks and tasks[task].state is State.FAILED
    return {"task": None, "stream": "stderr" if has_failed else "stdout"} | choice


@page("GET")
def job_log(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """Send the part from `after` up to `before`, or as much of its end as fits. Without htmx it is a whole page."""
    job = get_object_or_404(visible_jobs(user), pk=pk)
    choice = choose_log(request, job)
    asked = LogPart(request.GET).given
    seen = asked.pop("seen", None)
    after = asked.get("after", 0)
    context: dict[str, Any] = {"job": job, "choice": choice, "after": after, "resume": after}
    try:
        start, data = last_bytes(job, PART_BYTES, reader=user, **choice, **asked)
        if not data and not asked and choice["stream"] == "stderr" and "or_output" in request.GET:
            choice["stream"] = "stdout"
            start, data = last_bytes(job, PART_BYTES, reader=user, **choice)
            context["is_output_instead"] = bool(data)
        if seen == start + len(data) and not job.is_final:
            return HttpResponse(status=204)
        context |= _part(start, data, after, goes_on=not job.is_final and "before" not in asked)
    except Refusal as refusal:
        context |= {
            "problem": refusal.problems[0],
            "goes_on": isinstance(refusal, Unavailable) and "before" not in asked,
        }
    return render(request, "portal/parts/log.html" if "HX-Request" in request.headers else "portal/log.html", context)


def _part(start: int, data: bytes, after: int, *, goes_on: bool) -> dict[str, Any]:
    """Split what was read into finished lines, and a last one that the next request reads again."""
    end = start + len(data)
    if start > after and 0 < (first_line := data.find(b"\n") + 1) < len(data):
        start += first_line
        data = data[first_line:]
    finished = data[: data.rfind(b"\n") + 1] if goes_on else data
    unfinished = data[len(finished) :]
    unfinished = unfinished[unfinished.rstrip(b"\r").rfind(b"\r") + 1 :]  # a progress bar's earlier states are over
    return {
        "gap_ends": start if start > after else None,
        "lines": as_on_a_terminal(finished.decode(errors="replace")),
        "last_line": as_on_a_terminal(unfinished.decode(errors="replace")),
        "is_empty": end == 0,
        "resume": end - len(unfinished),
        "seen": end,
        "goes_on": goes_on,
    }
