"""The terms of use, for people whose accounts were imported. Everyone else accepts them with their request."""

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import User
from core.errors import Problem, Refusal
from sites.models import Site


def sites_with_terms_to_accept(user: User) -> QuerySet[Site]:
    return Site.objects.in_service().filter(pk__in=user.unaccepted_terms)


def why_terms_are_missing(user: User, site: Site) -> Problem | None:
    if site.pk not in user.unaccepted_terms:
        return None
    fix = f"Accept them at {settings.PUBLIC_URL}/terms, or by POST /api/v1/sites/{site}/accept-terms."
    return Problem(AccountCode.TERMS_NOT_ACCEPTED, f"You have not accepted the terms of use of {site}.", fix, "account")


def require_present_terms(site: Site, version: str | None) -> str:
    """Return the version of the site's terms, unless another one was read."""
    present = site.profile.accounts.version_of_terms
    if version not in (None, present):
        detail = f"The terms of {site} are now version {present}."
        raise Refusal(
            Problem(AccountCode.TERMS_CHANGED, detail, "Read them, and accept that version.", "terms_version")
        )
    return present


def accept_terms(*, user: User, site: Site, version: str | None) -> None:
    version = require_present_terms(site, version)
    with transaction.atomic():
        user.refresh_from_db(fields=["unaccepted_terms"], from_queryset=User.objects.select_for_update(no_key=True))
        if site.pk in user.unaccepted_terms:
            user.unaccepted_terms.remove(site.pk)
            user.save(update_fields=["unaccepted_terms"])
            facts = {"site": site.name, "terms_version": version}
            record_event(EventKind.USER_TERMS_ACCEPTED, subject=user, owner_id=user.pk, actor=user, **facts)
