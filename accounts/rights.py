"""What an administrator may see and do. One who is limited to some sites is an ordinary user on the others."""

from typing import TypeVar

from django.db.models import Model, Q, QuerySet

from accounts.codes import AccountCode
from accounts.models import User
from sites.problems import Forbidden, Problem

Row = TypeVar("Row", bound=Model)


def visible(rows: QuerySet[Row], user: User, own: Q, account_field: str = "account") -> QuerySet[Row]:
    """The user's own rows, and those of the sites that they administer."""
    if user.only_account:
        return rows.filter(own, **{account_field: user.only_account})
    if user.administers_all:
        return rows
    return rows.filter(own | Q(site__in=user.site_ids) if user.has_admin_rights else own)


def administered(rows: QuerySet[Row], user: User, site_field: str = "site") -> QuerySet[Row]:
    if user.administers_all:
        return rows
    return rows.filter(**{f"{site_field}__in": user.site_ids}) if user.has_admin_rights else rows.none()


def admins_of(site_id: int) -> QuerySet[User]:
    return User.objects.filter(Q(sites=None, limited_to_sites=False) | Q(sites=site_id), is_staff=True, is_active=True)


def require_admin(user: User, site_id: int | None = None) -> None:
    """Without a site, the step concerns all of them."""
    if not (user.administers(site_id) if site_id else user.administers_all):
        whose = "the site's administrators" if site_id else "an administrator of all sites"
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, f"This step is for {whose}.", "Ask one to take it."))
