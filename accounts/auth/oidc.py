"""From what the university's identity provider says of someone to a user and their standing."""

import re
from collections.abc import Mapping
from typing import Any, NoReturn

from django.conf import settings
from django.db import transaction

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import Identity, User
from accounts.users.users import Person, get_or_create_user, has_domain, may_sign_in, set_details
from core.errors import Forbidden, Problem
from core.validation import validate

EDUPERSON_AFFILIATIONS = {"faculty", "student", "staff", "alum", "member", "affiliate", "employee", "library-walk-in"}


def affiliation_in(claims: Mapping[str, Any]) -> str:
    """Read a person's affiliation from the claims. Providers send a list, or one string with separators."""
    given = claims.get(settings.OIDC_CLAIM)
    values = given if isinstance(given, list) else re.split("[;,]", given) if isinstance(given, str) else []
    said = {str(value).strip().lower() for value in values}
    if isinstance(given, str) and all(
        word.partition("@")[0] in EDUPERSON_AFFILIATIONS for word in given.lower().split()
    ):
        said.update(given.lower().split())  # Shibboleth joins values with spaces, which others' values may contain
    if said & settings.OIDC_EMPLOYEES:
        return User.Affiliation.EMPLOYEE
    return User.Affiliation.MEMBER if said & settings.OIDC_MEMBERS else ""


def user_from_claims(claims: Mapping[str, Any]) -> User:
    """Find or add the user that a validated token names. Roles that an administrator has set stay as they are."""
    affiliation = affiliation_in(claims)
    with transaction.atomic():
        known = User.objects.filter(identity__issuer=claims["iss"], identity__subject=claims["sub"]).first()
        user = known or _link_identity(claims, is_affiliated=bool(affiliation))
        if not user.is_active:
            _refuse("You are blocked from this gateway.")
        if user.affiliation != affiliation:
            user.affiliation = affiliation
            user.save(update_fields=["affiliation"])
            record_event(EventKind.USER_CHANGED, subject=user, owner_id=user.pk, affiliation=affiliation)
        set_details(user, None, name=_text(claims.get("name")), institute=_text(claims.get(settings.OIDC_INSTITUTE)))
    return user


def _text(claim: object) -> str | None:
    """Return a claim as one short line. Of several values, the first counts."""
    value = next(iter(claim), None) if isinstance(claim, list) else claim
    words = value.split() if isinstance(value, str) else []
    return "".join(filter(str.isprintable, " ".join(words)))[:200] or None


def _link_identity(claims: Mapping[str, Any], *, is_affiliated: bool) -> User:
    if not _has_verified_address(claims):
        _refuse("The identity provider gives no verified mail address for you.")
    email = validate(Person, {"email": claims["email"]}).email
    if not is_affiliated and not may_sign_in(email):
        _refuse("The identity provider does not name you as a member of the university.")
    user = get_or_create_user(email)
    Identity.objects.filter(user=user).exclude(issuer=claims["iss"]).delete()  # the university has changed providers
    identity, _ = Identity.objects.get_or_create(
        user=user, defaults={"issuer": claims["iss"], "subject": claims["sub"]}
    )
    if identity.subject != claims["sub"]:
        _refuse(f"Someone else at the identity provider has signed in as {email} before.")
    return user


def _has_verified_address(claims: Mapping[str, Any]) -> bool:
    """Entra ID sends no `email_verified`, but may send `xms_edov`. A provider's own “false” always counts."""
    if not (email := str(claims.get("email") or "").strip().lower()):
        return False
    said = next((claims[name] for name in ("email_verified", "xms_edov") if claims.get(name) is not None), None)
    return has_domain(email, settings.OIDC_TRUSTED_DOMAINS) if said is None else str(said).lower() in ("true", "1")


def _refuse(detail: str) -> NoReturn:
    raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Ask the gateway's administrators."))
