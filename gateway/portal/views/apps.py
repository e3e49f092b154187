"""Starting an app, and opening one that runs."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.grants.lifecycle import why_unusable
from accounts.models import User
from accounts.permissions import accounts_used_by
from core.errors import Conflict, Problem
from gateway.portal.forms.apps import AppForm
from gateway.portal.forms.base import account_choice, posted
from gateway.portal.views.base import form_page, page
from jobs.codes import JobCode
from jobs.interactive.access import Credential
from jobs.interactive.apps import job_spec, start_app
from jobs.interactive.tickets import app_url, issue_ticket
from jobs.permissions import visible_jobs, why_cannot_enter
from jobs.states import OPEN
from jobs.submission.dry_run import dry_run


@page("GET", "POST")
def apps_page(request: HttpRequest, user: User) -> HttpResponse:
    usable = [account for account in accounts_used_by(user).order_by("-created_at") if not why_unusable(account)]
    accounts = [account for account in usable if not why_cannot_enter(account)]
    offered = {name: app for account in accounts for name, app in account.site.profile.offered_apps.items()}
    form = AppForm(posted(request), initial={"app": next(iter(offered), ""), "gpus": 1})
    form.fields["account"] = account_choice("Account", accounts)
    context: dict[str, Any] = {"offered": offered.items(), "obstacle": why_cannot_enter(usable[0]) if usable else None}
    if form.is_valid() and "app" in form.given:
        with form.showing_refusals():
            if form.is_sent:
                return redirect("job", start_app(sender=user, spec=form.spec()).pk)
            result = dry_run(sender=user, spec=job_spec(sender=user, spec=form.spec()))
            context |= {"dry_run": result, "verdict": result.verdict}
            form.show(result.verdict.errors, result.verdict.warnings)
    if "HX-Request" in request.headers:
        return form_page(request, "parts/job_check", form, **context)
    return form_page(request, "apps", form, **context, **_own_apps(user))


@page("GET")
def own_apps(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "portal/parts/own_apps.html", _own_apps(user))


@page("GET")
def open_app(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    job = get_object_or_404(visible_jobs(user), pk=pk)
    path = issue_ticket(Credential.of_session(user, request.session.session_key or ""), job.pk)
    if origin := app_url(job.pk):
        return redirect(origin + path)
    fix = f"Run `jg open {job.pk.hex[:8]}` on your own machine, or start apps with `jg notebook`."
    raise Conflict(Problem(JobCode.NO_APP_ADDRESS, "This gateway has no addresses for apps.", fix))


def _own_apps(user: User) -> dict[str, Any]:
    jobs = visible_jobs(user).filter(account__in=accounts_used_by(user), owner=user, state__in=OPEN).exclude(app="")
    return {"own_apps": jobs.order_by("-created_at"), "has_app_addresses": bool(settings.APPS_URL)}
