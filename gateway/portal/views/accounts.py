"""An account's page: its grant, its usage and its members."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from accounts.grants import members
from accounts.grants.lifecycle import why_unusable
from accounts.models import Account, AccountRequest, User
from accounts.permissions import visible_accounts
from accounts.provisioning.disk_usage import why_too_full
from accounts.schemas import NewMember
from core.validation import validate
from gateway.form_posts.resend import ask_first
from gateway.portal.charts import usage_chart
from gateway.portal.forms.base import Form, address
from gateway.portal.progress import history_of
from gateway.portal.views.base import announced, form_page, page
from jobs.usage.gpu_hours import usage_of


class MemberForm(Form):
    email = address(
        "A new member's mail address",
        help_text="Members share the workspace and the grant. A student joins once an employee agrees.",
    )


@page("GET")
def account_page(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    return _show(request, user, get_object_or_404(visible_accounts(user), pk=pk), MemberForm())


@page("POST")
def add_member(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    account = get_object_or_404(visible_accounts(user), pk=pk)
    form = MemberForm(request.POST)
    if form.is_valid():
        with form.showing_refusals():
            email = validate(NewMember, form.given).email
            waits = members.add_member(account=account, email=email, actor=user)
            messages.success(request, f"{email} joins once an employee agrees." if waits else f"{email} is a member.")
            return redirect("account", pk)
    return _show(request, user, account, form)


@page("POST")
def remove_member(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    account = get_object_or_404(visible_accounts(user), pk=pk)
    email = validate(NewMember, {"email": request.POST.get("email", "")}).email
    title, button = ("Leave the account?", "Leave") if email == user.email else (f"Remove {email}?", "Remove")
    text = f"{email} can then no longer use {account.project} or its files. Their jobs go on."
    if question := ask_first(request, title, text, button, reverse("account", args=[pk])):
        return question
    with announced(request, f"{email} is no longer a member."):
        members.remove_member(account=account, email=email, actor=user)
    return redirect("overview") if email == user.email else redirect("account", pk)


def _show(request: HttpRequest, user: User, account: Account, form: Form) -> HttpResponse:
    usage = usage_of(account)
    is_owner = user.pk == account.owner_id
    members = [membership.user for membership in account.memberships.select_related("user").order_by("user__email")]
    return form_page(
        request,
        "account",
        form,
        account=account,
        grant=account.grant,
        usage=usage,
        chart=usage_chart(usage.days, timezone.now().date()),
        obstacle=why_unusable(account) or why_too_full(account),
        members=members,
        waiting=account.requests.filter(applicant=user, state__in=AccountRequest.OPEN).order_by("created_at"),
        is_owner=is_owner,
        has_files=(is_owner or user in members) and account.standing != Account.State.CLOSED,
        history=history_of(account),
        may_submit=(is_owner or user in members) and not why_unusable(account),
        may_manage=is_owner or user.administers(account.site_id),
    )
