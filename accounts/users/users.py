"""Adding people, and who counts as a member or an employee."""

from collections.abc import Sequence
from typing import Annotated

from django.contrib.auth.hashers import make_password
from django.db import IntegrityError, transaction
from pydantic import Field, StringConstraints

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import Account, AccountRequest, User
from accounts.site_lookup import site_named
from accounts.users.addresses import Address
from core.errors import Conflict, Problem, Refusal
from core.validation import Line, StrictModel, validate
from sites.models import Site
from sites.profiles.model import Profile

Detail = Annotated[Line, StringConstraints(strip_whitespace=True), Field(max_length=200)]


class Person(StrictModel):
    email: Address


class Details(StrictModel):
    """Whatever is left out stays."""

    name: Detail | None = None
    institute: Detail | None = None


def add_user(
    *, email: str, employee: bool = False, admin: bool = False, sites: Sequence[str] = (), actor: User | None = None
) -> User:
    """Add a university member. `sites` names those to which an administrator is limited."""
    if sites and not admin:
        detail = "Only an administrator is limited to sites."
        raise Refusal(Problem(AccountCode.NOT_ALLOWED, detail, "Add --admin, or leave out --site.", "site"))
    limited_to = [site_named(name) for name in sites]
    user = User(email=validate(Person, {"email": email}).email, is_member=True, is_employee=employee, is_staff=admin)
    user.limited_to_sites = bool(limited_to)
    user.set_unusable_password()
    try:
        with transaction.atomic():
            user.save()
            user.sites.set(limited_to)
            record_event(
                EventKind.USER_ADDED, subject=user, owner_id=user.pk, actor=actor, employee=employee, admin=admin
            )
    except IntegrityError:
        fix = "Change the person in the admin instead."
        raise Conflict(Problem(AccountCode.USER_EXISTS, f"{user.email} exists already.", fix, "email")) from None
    return user


def may_sign_in(email: str) -> bool:
    """Return True if the gateway knows the person, as a user or a tutor, or a site lists their mail domain."""
    if user := User.objects.filter(email=email).first():
        return user.is_active
    return (
        any(is_member(User(email=email), site.profile) for site in Site.objects.in_service())
        or AccountRequest.objects.filter(tutor_email=email, state__in=AccountRequest.OPEN).exists()
        or Account.objects.filter(tutor_email=email).exists()
    )


def get_or_create_user(email: str) -> User:
    """Return the person with this address, who is added if need be.

    That does not make them a member of the university.
    """
    user, is_new = User.objects.get_or_create(email=email, defaults={"password": make_password(None)})
    if is_new:
        record_event(EventKind.USER_ADDED, subject=user, owner_id=user.pk, employee=False, admin=False)
    return user


def set_details(user: User, actor: User | None, **details: str | None) -> None:
    """Store a person's `name` or `institute`. None leaves one as it is."""
    changes = {key: value for key, value in details.items() if value not in (None, getattr(user, key))}
    with transaction.atomic():
        if changes and User.objects.filter(pk=user.pk, erased_at=None).update(**changes):
            record_event(EventKind.USER_CHANGED, subject=user, owner_id=user.pk, actor=actor, **changes)
            user.refresh_from_db(fields=list(changes))


def is_blocked(email: str) -> bool:
    return User.objects.filter(email=email, is_active=False).exists()


def mark_as_employee(*, email: str, admin: User) -> None:
    with transaction.atomic():
        user = get_or_create_user(email)
        User.objects.filter(pk=user.pk).update(is_member=True, is_employee=True)
        record_event(
            EventKind.USER_CHANGED, subject=user, owner_id=user.pk, actor=admin, is_member=True, is_employee=True
        )


def is_employee(user: User, profile: Profile) -> bool:
    rules = profile.accounts
    by_domain = has_domain(user.email, rules.employee_domains) and not has_domain(user.email, rules.student_domains)
    return user.counts_as_employee or by_domain


def is_member(user: User, profile: Profile) -> bool:
    domains = [*profile.accounts.student_domains, *profile.accounts.employee_domains]
    return user.counts_as_member or has_domain(user.email, domains)


def is_known_employee(email: str, profile: Profile) -> bool:
    return is_employee(_person(email), profile)


def is_known_non_employee(email: str, profile: Profile) -> bool:
    """Return True only if the person is known, and is no employee.

    An address that the gateway knows nothing of may still be an employee's.
    """
    person = _person(email)
    if is_employee(person, profile):
        return False
    return is_member(person, profile) or _has_had_a_tutor(email)


def _has_had_a_tutor(email: str) -> bool:
    accounts = Account.objects.filter(owner__email=email).exclude(tutor_email="")
    requests = AccountRequest.objects.filter(applicant__email=email, state__in=AccountRequest.OPEN)
    return accounts.exists() or requests.exclude(tutor_email="").exists()


def is_enrolled(user: User, site: Site) -> bool:
    """Return True if the person was in a course on this site, whose list an administrator has approved."""
    return Account.objects.filter(owner=user, site=site, course__isnull=False).exists()


def is_outsider(email: str, profile: Profile) -> bool:
    """Return True if a site for members only must refuse the address. A site that lists no domains cannot tell."""
    rules = profile.accounts
    can_tell = rules.members_only and bool(rules.student_domains or rules.employee_domains)
    return can_tell and not is_member(User(email=email), profile) and not is_member(_person(email), profile)


def _person(email: str) -> User:
    return User.objects.filter(email=email).first() or User(email=email)


def has_domain(email: str, domains: list[str]) -> bool:
    # No subdomains: students' addresses often lie under the employees' domain.
    return email.rpartition("@")[2] in (domain.lower() for domain in domains)
