"""The list of jobs."""

import re

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse

from accounts.models import User
from accounts.permissions import accounts_used_by
from core.errors import Refusal
from gateway.form_posts.resend import ask_first
from gateway.portal.forms.base import Form, account_choice, text
from gateway.portal.views.base import form_page, page
from jobs.control import actions
from jobs.listing import narrow_to_newest
from jobs.models import Job
from jobs.permissions import visible_jobs
from jobs.states import OPEN, State

PAGE = 50
_STATES = [("", "Any"), ("open", "Not ended"), *((state, state.replace("_", " ").capitalize()) for state in State)]


class Filters(Form):
    name = text("Name or id", required=False)
    state = forms.ChoiceField(choices=_STATES, required=False)
    label = text("Label", "name=value", required=False)
    account = forms.UUIDField(required=False)
    before = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def narrow(self, jobs: QuerySet[Job]) -> QuerySet[Job]:
        given = self.given
        # Paging goes on from a job, not by an offset: new jobs do not shift the pages, and nothing is counted.
        if "before" in given and (last := jobs.filter(pk=given["before"]).first()):
            jobs = jobs.filter(Q(created_at__lt=last.created_at) | Q(pk__lt=last.pk), created_at__lte=last.created_at)
        if "name" in given:
            jobs = jobs.filter(_name_or_id(given["name"]))
        if "state" in given:
            jobs = jobs.filter(state__in=OPEN if given["state"] == "open" else [given["state"]])
        if "label" in given:
            name, has_value, value = (part.strip() for part in given["label"].partition("="))
            jobs = jobs.filter(label_rows__name=name, **({"label_rows__value": value} if has_value else {}))
        if "account" in given:
            jobs = jobs.filter(account=given["account"])
        return jobs.none() if self.errors else jobs


def _name_or_id(term: str) -> Q:
    """Match part of a name, the start of an id, or the scheduler's id."""
    wanted = Q(name__icontains=term)
    digits = term.lower().removeprefix("jg-").replace("-", "")
    if re.fullmatch("[0-9a-f]{6,32}", digits):
        wanted |= Q(pk__range=(digits.ljust(32, "0"), digits.ljust(32, "f")))
    if Job.objects.filter(scheduler_job_id=term).exists():
        wanted |= Q(scheduler_job_id=term)
    return wanted


@page("GET")
def job_list(request: HttpRequest, user: User) -> HttpResponse:
    form = Filters(request.GET)
    form.fields["account"].widget = account_choice("Account", accounts_used_by(user), blank="Any").widget
    newest = narrow_to_newest(form.narrow(visible_jobs(user)), user, PAGE + 1)
    jobs = list(newest.order_by("-created_at", "-pk")[: PAGE + 1])
    return form_page(
        request, "jobs", form, jobs=jobs[:PAGE], can_select=True, last=jobs[PAGE - 1] if len(jobs) > PAGE else None
    )


class Selection(Form):
    action = forms.ChoiceField(choices=[(name, name) for name in ("hold", "release", "cancel")])


@page("POST")
def act_on_selection(request: HttpRequest, user: User) -> HttpResponse:
    back = f"{reverse('jobs')}?{request.GET.urlencode()}".rstrip("?")
    form = Selection(request.POST)
    form.fields["job"] = forms.ModelMultipleChoiceField(visible_jobs(user))
    if not form.is_valid():
        messages.warning(request, "Tick the jobs first.")
        return redirect(back)
    action = form.cleaned_data["action"]
    jobs = sorted(form.cleaned_data["job"], key=lambda job: job.created_at, reverse=True)  # a chain from its end
    if action == "cancel":
        text = f"{', '.join(job.name for job in jobs)}. They are stopped, and cannot be continued."
        if question := ask_first(request, f"Cancel {len(jobs)} job{pluralize(jobs)}?", text, "Cancel them", back):
            return question
    done = 0
    for job in jobs:
        try:
            if action == "cancel":
                actions.cancel(job=job, actor=user)
            else:
                actions.set_hold(job=job, actor=user, on_hold=action == "hold")
            done += 1
        except Refusal as refusal:
            messages.error(request, f"{job.name}: {refusal}")
    if done:
        messages.success(request, f"{action.capitalize()} requested for {done} job{pluralize(done)}.")
    return redirect(back)
