"""The applicant's steps: asking for an account or for more, answering, and withdrawing."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.models import Account, AccountRequest, Event, User
from accounts.permissions import require_applicant, require_owner, visible_requests
from accounts.requests.rules import ASKS_FOR_NOTHING, check_request_rules
from accounts.requests.transitions import open_request, transition_request
from accounts.schemas import Application, Extension, Revision
from accounts.site_lookup import site_named
from accounts.users.terms import require_present_terms
from accounts.users.users import is_blocked, is_employee, set_details
from core.codes import InputCode
from core.errors import Conflict, Malformed, Problem, Refusal

Kind = AccountRequest.Kind
State = AccountRequest.State

CHANGES_A_DAY = 100  # each can mail an address of the applicant's choice
_EDITABLE = {
    Kind.ACCOUNT: {*Application.model_fields},
    Kind.COURSE: {*Application.model_fields},
    Kind.EXTENSION: {*Extension.model_fields},
    Kind.MEMBER: {"description"},
    Kind.STUDENTS: {"description"},
}


def request_account(*, applicant: User, application: Application) -> AccountRequest:
    draft = draft_account(applicant=applicant, application=application)
    details = {"name": application.applicant_name, "institute": application.institute}
    with transaction.atomic():
        set_details(
            applicant, applicant, **{key: value for key, value in details.items() if not getattr(applicant, key)}
        )
        return submit(draft)


def request_extension(*, account: Account, applicant: User, extension: Extension) -> AccountRequest:
    """Ask for more. An account has one open extension at a time, or both would add their months."""
    draft = draft_extension(account=account, applicant=applicant, extension=extension)
    with transaction.atomic():
        Account.objects.select_for_update(no_key=True).get(pk=account.pk)
        if earlier := open_extension(account):
            detail = f"The account's request {earlier.pk} is not decided yet."
            raise Conflict(Problem(AccountCode.EXTENSION_OPEN, detail, "Change that one, or withdraw it."))
        return submit(draft)


def submit(draft: AccountRequest) -> AccountRequest:
    _require_valid(draft)
    return open_request(draft)


def draft_account(*, applicant: User, application: Application) -> AccountRequest:
    """Build the request as it would be stored, for `check_request_rules`."""
    site = site_named(application.site)
    version = require_present_terms(site, application.terms_version)
    draft = AccountRequest(
        applicant=applicant, **application.model_dump(mode="json", exclude={"site", "applicant_name", "institute"})
    )
    draft.site = site
    draft.terms_version = version
    _normalize(draft)
    return draft


def draft_extension(*, account: Account, applicant: User, extension: Extension) -> AccountRequest:
    require_owner(account, applicant)
    if account.standing == Account.State.CLOSED:
        raise Conflict(Problem(AccountCode.WRONG_STATE, "The account is closed.", "Ask for a new account."))
    if not extension.model_dump(exclude={"description"}, exclude_defaults=True):
        raise Malformed(ASKS_FOR_NOTHING)
    draft = draft_for(account, applicant, Kind.EXTENSION)
    for name, value in extension.model_dump(mode="json").items():
        if value is not None:
            setattr(draft, name, value)
    return draft


def open_extension(account: Account) -> AccountRequest | None:
    return account.requests.filter(kind=Kind.EXTENSION, state__in=AccountRequest.OPEN).first()


def draft_for(account: Account, applicant: User, kind: AccountRequest.Kind) -> AccountRequest:
    """Begin a request about an account. If its tutor has left, the administrators decide alone."""
    goes_without = is_employee(applicant, account.site.profile) or is_blocked(account.tutor_email)
    tutor = "" if goes_without else account.tutor_email
    draft = AccountRequest(kind=kind, account=account, applicant=applicant, tutor_email=tutor, duration_months=0)
    draft.site = account.site
    draft.project = account.project
    return draft


def draft_revision(*, request: AccountRequest, actor: User, revision: Revision) -> AccountRequest:
    require_applicant(request, actor)
    # Not `exclude_unset`, which would also thin out each job class, and so make an unchanged one look changed.
    changes = revision.model_dump(mode="json", include=revision.model_fields_set - {"note", "revision"})
    if strange := sorted(changes.keys() - _EDITABLE[Kind(request.kind)]):
        detail = "A request of this kind has no such part."
        raise Malformed(Problem(InputCode.UNKNOWN_FIELD, detail, "Leave it out.", strange[0]))
    draft = visible_requests(actor).get(pk=request.pk)
    for name, value in changes.items():
        if value is not None or name in ("tutor_email", "max_gpus_in_use", "gpu_hours"):
            setattr(draft, name, value)
    if draft.kind in (Kind.ACCOUNT, Kind.COURSE):
        _normalize(draft)
    return draft


def revise(*, request: AccountRequest, actor: User, revision: Revision) -> None:
    """Answer a question, or change what is asked. A tutor who has agreed is asked again, unless only words changed."""
    draft = draft_revision(request=request, actor=actor, revision=revision)
    _require_valid(draft)
    names = [*Revision.model_fields.keys() - {"note", "revision"}, "kind", "warnings"]
    changes = {name: getattr(draft, name) for name in names if getattr(draft, name) != getattr(request, name)}
    if changes.keys() - {"description", "warnings"}:
        changes |= {"tutor_agreed_at": None, "tutor_note": ""}
    has_agreed = changes.get("tutor_agreed_at", request.tutor_agreed_at)
    target = State.PENDING_TUTOR if draft.tutor_email and not has_agreed else State.PENDING_ADMIN
    request.revision = revision.revision or request.revision
    transition_request(
        request, EventKind.REQUEST_REVISED, AccountRequest.OPEN, target, actor=actor, note=revision.note, **changes
    )


def withdraw(*, request: AccountRequest, actor: User, note: str = "") -> None:
    require_applicant(request, actor)
    transition_request(
        request, EventKind.REQUEST_WITHDRAWN, AccountRequest.OPEN, State.WITHDRAWN, actor=actor, note=note
    )


def _normalize(draft: AccountRequest) -> None:
    # An employee needs no tutor. A student who names one gets that step even where the site does not insist.
    draft.tutor_email = "" if is_employee(draft.applicant, draft.site.profile) else draft.tutor_email or ""
    draft.students = [address for address in draft.students if address != draft.applicant.email]
    draft.kind = Kind.COURSE if draft.students else Kind.ACCOUNT
    if draft.students and not draft.max_gpus_in_use:
        draft.max_gpus_in_use = max(job_class.gpus for job_class in draft.classes)


def _require_valid(draft: AccountRequest) -> None:
    errors, warnings = check_request_rules(draft)
    if errors:
        raise Refusal(*errors)
    draft.warnings = [warning.as_json() for warning in warnings]
    kinds = [EventKind.REQUEST_CREATED, EventKind.REQUEST_REVISED]
    yesterday = timezone.now() - timedelta(days=1)
    changes = Event.objects.filter(actor=draft.applicant, kind__in=kinds, created_at__gt=yesterday)
    if draft.tutor_email and changes.count() >= CHANGES_A_DAY:
        detail = f"You have sent or changed {CHANGES_A_DAY} requests within a day."
        raise Refusal(Problem(AccountCode.TOO_MANY_ACCOUNT_REQUESTS, detail, "Try again tomorrow."))
