"""The pages on which someone writes a request. All three show the same form."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.models import AccountRequest, User
from accounts.permissions import require_applicant, require_owner, visible_accounts, visible_requests
from accounts.requests import submit
from accounts.schemas import Application, Extension, Revision
from gateway.portal.forms.base import Paragraphs, posted
from gateway.portal.forms.requests import AccountForm, ExtensionForm, NewAccountForm, RequestForm
from gateway.portal.views.base import form_page, page
from sites.models import Site

Kind = AccountRequest.Kind


@page("GET", "POST")
def new_request(request: HttpRequest, user: User) -> HttpResponse:
    if not (sites := list(Site.objects.in_service())):
        return render(request, "portal/no_site.html")
    name = request.POST.get("site") or request.GET.get("site")
    site = next((site for site in sites if site.name == name), sites[0])
    earlier = _earlier_input(request, user, [Kind.ACCOUNT, Kind.COURSE])
    form = NewAccountForm(posted(request), site=site, sites=sites, applicant=user, **earlier)
    if application := form.review(Application, lambda it: submit.draft_account(applicant=user, application=it)):
        with form.showing_refusals():
            return _sent(request, submit.request_account(applicant=user, application=application))
    return _show(request, form, "Ask for an account")


@page("GET", "POST")
def extend(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    account = get_object_or_404(visible_accounts(user), pk=pk)
    require_owner(account, user)
    if request.method != "POST" and (waiting := submit.open_extension(account)):
        messages.info(request, "This request for more is not decided yet. You can change it, or withdraw it.")
        return redirect("request", waiting.pk)
    earlier = {"classes": account.grant_json["job_classes"]} | _earlier_input(request, user, [Kind.EXTENSION])
    form = ExtensionForm(posted(request), site=account.site, **earlier)

    def changes(wanted: Extension) -> Extension:
        return (
            wanted.model_copy(update={"job_classes": None})
            if wanted.job_classes == account.grant.job_classes
            else wanted
        )

    def draft(wanted: Extension) -> AccountRequest:
        return submit.draft_extension(account=account, applicant=user, extension=wanted)

    if wanted := form.review(Extension, draft):
        with form.showing_refusals():
            made = submit.request_extension(account=account, applicant=user, extension=changes(wanted))
            return _sent(request, made)
    return _show(request, form, "Ask for more", account=account)


@page("GET", "POST")
def edit_request(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    asked = get_object_or_404(visible_requests(user), pk=pk)
    require_applicant(asked, user)
    if asked.kind in (Kind.MEMBER, Kind.STUDENTS) or (not asked.is_open and request.method != "POST"):
        return redirect("request", pk)
    form = _form_of(asked, request)

    def changes(wanted: Revision) -> Revision:
        # To the service, what is left out stays. On the form, it was cleared.
        cleared = {"description": "", "students": [], "duration_months": 0}
        update = {name: cleared.get(name) for name in form.fields.keys() & Revision.model_fields.keys()}
        update |= {"note": ""} | {name: getattr(wanted, name) for name in wanted.model_fields_set}
        if asked.account and not asked.job_classes and wanted.job_classes == asked.account.grant.job_classes:
            update["job_classes"] = None
        return wanted.model_copy(update=update)

    def draft(wanted: Revision) -> AccountRequest:
        return submit.draft_revision(request=asked, actor=user, revision=changes(wanted))

    if wanted := form.review(Revision, draft):
        with form.showing_refusals():
            submit.revise(request=asked, actor=user, revision=changes(wanted))
            return _sent(request, asked)
        asked.refresh_from_db()
        form.update_hidden("revision", asked.revision)  # they have been told that it has changed
    return _show(request, form, "Change your request", asked=asked, account=asked.account)


def _input_of(asked: AccountRequest) -> dict[str, Any]:
    initial = model_to_dict(asked, exclude=["note", "site", "terms_version"]) | {"students": "\n".join(asked.students)}
    classes = asked.job_classes or (asked.account.grant_json["job_classes"] if asked.account else [])
    return {"classes": classes, "initial": initial}


def _earlier_input(request: HttpRequest, user: User, kinds: list[AccountRequest.Kind]) -> dict[str, Any]:
    """Return what was typed into the request that `?like=` names, for asking anew."""
    with suppress(ValidationError, AccountRequest.DoesNotExist):
        return _input_of(user.account_requests.get(pk=request.GET.get("like", ""), kind__in=kinds))
    return {}


def _form_of(asked: AccountRequest, request: HttpRequest) -> RequestForm:
    options: dict[str, Any] = _input_of(asked) | {"site": asked.site}
    form = (
        ExtensionForm(posted(request), **options)
        if asked.kind == Kind.EXTENSION
        else AccountForm(posted(request), applicant=asked.applicant, **options)
    )
    form.fields["note"] = Paragraphs(label="A note on what you changed", required=False, rows=2)
    form.fields["revision"] = forms.IntegerField(widget=forms.HiddenInput, required=False)
    return form


def _sent(request: HttpRequest, asked: AccountRequest) -> HttpResponse:
    messages.success(request, "Your request is sent.")
    return redirect("request", asked.pk)


def _show(request: HttpRequest, form: RequestForm, title: str, **context: Any) -> HttpResponse:
    template = "parts/all_notes" if form.step == "check" else "request_form"
    return form_page(request, template, form, title=title, site=form.site, **context)
