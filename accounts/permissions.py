"""Who may see and change accounts, requests, events and webhooks.

An administrator who is limited to some sites is an ordinary user on the others. Whose turn it is to decide on a request
is in `accounts.requests.review`.
"""

from collections.abc import Hashable
from typing import TypeVar

from django.db import models
from django.db.models import Model, Q, QuerySet

from accounts.codes import AccountCode
from accounts.models import Account, AccountRequest, Event, Handover, Membership, User, Webhook
from core.errors import Conflict, Forbidden, Problem

Row = TypeVar("Row", bound=Model)


def filter_visible(rows: QuerySet[Row], user: User, own: Q, account_field: str = "account") -> QuerySet[Row]:
    """Keep the user's own rows, and those of the sites that they administer."""
    if user.only_account:
        return rows.filter(own, **{account_field: user.only_account})
    if user.administers_all:
        return rows
    return rows.filter(own | Q(site__in=user.site_ids) if user.has_admin_rights else own)


def rights_of(user: User) -> Hashable:
    """Return all that the filters here read of a user, but for who they are: the `variant` of a prepared query."""
    return user.only_account, user.has_admin_rights, user.administers_all, tuple(user.site_ids)


def filter_administered(rows: QuerySet[Row], user: User, site_field: str = "site") -> QuerySet[Row]:
    if user.administers_all:
        return rows
    return rows.filter(**{f"{site_field}__in": user.site_ids}) if user.has_admin_rights else rows.none()


def admins_of(site_id: int) -> QuerySet[User]:
    return User.objects.filter(Q(sites=None, limited_to_sites=False) | Q(sites=site_id), is_staff=True, is_active=True)


def require_admin(user: User, site_id: int | None = None) -> None:
    """Refuse anyone but an administrator of the site, or of all sites if none is given."""
    if not (user.administers(site_id) if site_id else user.administers_all):
        whose = "the site's administrators" if site_id else "an administrator of all sites"
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, f"This is only for {whose}.", "Ask one to do it."))


def require_any_admin(user: User) -> None:
    if not user.has_admin_rights:
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, "This is only for administrators.", "Ask one to do it."))


def administered_handovers(user: User) -> QuerySet[Handover]:
    """Return the handovers all of whose accounts the user administers."""
    others = Account.objects.exclude(pk__in=filter_administered(Account.objects.all(), user))
    handovers = Handover.objects.select_related("successor", "asked_by")
    return handovers if user.administers_all else handovers.exclude(accounts=None).exclude(accounts__in=others)


def visible_accounts(user: User) -> QuerySet[Account]:
    """Return the accounts that the user may see, which for an administrator include those of their sites."""
    return filter_visible(Account.objects.select_related("site", "owner"), user, _used_by(user), "pk")


def accounts_used_by(user: User) -> QuerySet[Account]:
    accounts = Account.objects.select_related("site", "owner").filter(_used_by(user))
    return accounts.filter(pk=user.only_account) if user.only_account else accounts


def accounts_tutored_by(user: User) -> QuerySet[Account]:
    return Account.objects.select_related("site", "owner").filter(tutor_email=user.email)


def _used_by(user: User) -> Q:
    return Q(owner=user) | Q(pk__in=Membership.objects.filter(user=user).values("account"))


def require_owner(account: Account, user: User) -> None:
    if account.owner_id != user.pk:
        raise Forbidden(
            Problem(AccountCode.NOT_ALLOWED, "Only the account's owner can do this.", f"Ask {account.owner}.")
        )


def require_teacher(course: Account, user: User) -> None:
    """Refuse anyone but a course's teacher and the site's administrators."""
    if not user.administers(course.site_id):
        require_owner(course, user)
    if not course.is_teachers:
        raise Conflict(Problem(AccountCode.WRONG_STATE, "The account is not a course's.", "Add members instead."))


def visible_requests(user: User) -> QuerySet[AccountRequest]:
    requests = AccountRequest.objects.select_related("site", "applicant", "account")
    return filter_visible(requests, user, Q(applicant=user) | Q(tutor_email=user.email))


def require_applicant(request: AccountRequest, user: User) -> None:
    if user != request.applicant:
        detail = "Only the applicant can change or withdraw a request."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Request more information, or reject it."))


def visible_events(user: User) -> models.QuerySet[Event]:
    """Return the numbered events that the user may see. `accounts.events.sequence` gives the numbers."""
    return filter_visible(Event.objects.select_related("actor").exclude(number=None), user, models.Q(owner=user))


def visible_webhooks(user: User) -> QuerySet[Webhook]:
    """Return the user's webhooks. Those that get the sites' events are hidden from a token that cannot read these."""
    return user.webhooks.filter(admin=False) if user.admin_rights_withheld else user.webhooks.all()


def uses_account(user: User, account: Account) -> bool:
    """Return True if the user is the account's owner or a member. Only they may open its files."""
    if user.only_account not in (None, account.pk):
        return False
    return user.pk == account.owner_id or account.memberships.filter(user=user).exists()
