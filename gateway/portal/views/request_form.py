"""The pages on which someone writes a request. All three show the same form."""

from typing import Any
from uuid import UUID

from django.contrib import messages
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
    if not (sites := list(Site.objects.all())):
        return render(request, "portal/no_site.html")
    name = request.POST.get("site") or request.GET.get("site")
    site = next((site for site in sites if site.name == name), sites[0])
    form = NewAccountForm(posted(request), site=site, sites=sites, applicant=user)
    if application := form.review(Application, lambda it: submit.draft_account(applicant=user, application=it)):
        with form.showing_refusals():
            return _sent(request, submit.request_account(applicant=user, application=application))
    return _show(request, form, "Ask for an account")


@page("GET", "POST")
def extend(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    account = get_object_or_404(visible_accounts(user), pk=pk)
    require_owner(account, user)
    form = ExtensionForm(posted(request), site=account.site, classes=account.grant_json["job_classes"])

    def changes(wish: Extension) -> Extension:
        return wish.model_copy(update={"job_classes": None}) if wish.job_classes == account.grant.job_classes else wish

    def draft(wish: Extension) -> AccountRequest:
        return submit.draft_extension(account=account, applicant=user, extension=wish)

    if wish := form.review(Extension, draft):
        with form.showing_refusals():
            made = submit.request_extension(account=account, applicant=user, extension=changes(wish))
            return _sent(request, made)
    return _show(request, form, "Ask for more", account=account)


@page("GET", "POST")
def edit_request(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    asked = get_object_or_404(visible_requests(user), pk=pk)
    require_applicant(asked, user)
    if asked.kind == Kind.MEMBER or (not asked.is_open and request.method != "POST"):
        return redirect("request", pk)
    form = _form_of(asked, request)

    def changes(wish: Revision) -> Revision:
        # To the service, what is left out stays. On the form, it was cleared.
        cleared = {"description": "", "students": [], "duration_months": 0}
        update = {name: cleared.get(name) for name in form.fields.keys() & Revision.model_fields.keys()}
        update |= {"note": ""} | {name: getattr(wish, name) for name in wish.model_fields_set}
        if asked.account and not asked.job_classes and wish.job_classes == asked.account.grant.job_classes:
            update["job_classes"] = None
        return wish.model_copy(update=update)

    def draft(wish: Revision) -> AccountRequest:
        return submit.draft_revision(request=asked, actor=user, revision=changes(wish))

    if wish := form.review(Revision, draft):
        with form.showing_refusals():
            submit.revise(request=asked, actor=user, revision=changes(wish))
            return _sent(request, asked)
    return _show(request, form, "Change your request", asked=asked, account=asked.account)


def _form_of(asked: AccountRequest, request: HttpRequest) -> RequestForm:
    initial = model_to_dict(asked, exclude=["note"]) | {"students": "\n".join(asked.students)}
    classes = asked.job_classes or (asked.account.grant_json["job_classes"] if asked.account else [])
    options: dict[str, Any] = {"site": asked.site, "classes": classes, "initial": initial}
    form = (
        ExtensionForm(posted(request), **options)
        if asked.kind == Kind.EXTENSION
        else AccountForm(posted(request), applicant=asked.applicant, **options)
    )
    form.fields["note"] = Paragraphs(label="A note on what you changed", required=False, rows=2)
    return form


def _sent(request: HttpRequest, asked: AccountRequest) -> HttpResponse:
    messages.success(request, "Your request is sent.")
    return redirect("request", asked.pk)


def _show(request: HttpRequest, form: RequestForm, title: str, **context: Any) -> HttpResponse:
    template = "parts/all_notes" if form.step == "check" else "request_form"
    return form_page(request, template, form, title=title, site=form.site, **context)
