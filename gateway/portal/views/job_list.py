"""The list of jobs."""

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.models import User
from accounts.permissions import accounts_used_by
from gateway.portal.forms.base import Form, account_choice, text
from gateway.portal.views.base import form_page, page
from jobs.listing import narrow_to_newest
from jobs.models import Job
from jobs.permissions import visible_jobs
from jobs.states import OPEN, State

PAGE = 50
_STATES = [("", "Any"), ("open", "Not ended"), *((state, state.replace("_", " ").capitalize()) for state in State)]


class Filters(Form):
    name = text("Name contains", required=False)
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
            jobs = jobs.filter(name__icontains=given["name"])
        if "state" in given:
            jobs = jobs.filter(state__in=OPEN if given["state"] == "open" else [given["state"]])
        if "label" in given:
            name, has_value, value = (part.strip() for part in given["label"].partition("="))
            jobs = jobs.filter(label_rows__name=name, **({"label_rows__value": value} if has_value else {}))
        if "account" in given:
            jobs = jobs.filter(account=given["account"])
        return jobs.none() if self.errors else jobs


@page("GET")
def job_list(request: HttpRequest, user: User) -> HttpResponse:
    form = Filters(request.GET)
    form.fields["account"].widget = account_choice("Account", accounts_used_by(user), blank="Any").widget
    newest = narrow_to_newest(form.narrow(visible_jobs(user)), user, PAGE + 1)
    jobs = list(newest.order_by("-created_at", "-pk")[: PAGE + 1])
    return form_page(request, "jobs", form, jobs=jobs[:PAGE], last=jobs[PAGE - 1] if len(jobs) > PAGE else None)
