"""What approval brings about, and changing a grant later."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from dateutil.relativedelta import relativedelta
from django.db import transaction
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.grants.course_grants import follow_course
from accounts.grants.differences import Difference, asked_figures, differences, granted_figures
from accounts.grants.lifecycle import NOTICE_DAYS, why_unusable
from accounts.grants.members import join
from accounts.mail.messages import mail_owner, mail_to
from accounts.models import Account, AccountRequest, SyncTask, User
from accounts.permissions import require_admin
from accounts.provisioning.cluster_checks import require_known_to_cluster
from accounts.provisioning.sync_queue import queue_sync
from accounts.provisioning.unix_users import require_own_unix_user
from accounts.requests.rules import why_cap_is_too_low
from accounts.requests.transitions import record_request_event
from accounts.schemas import Approval, Terms
from accounts.users.users import get_or_create_user
from core.codes import InputCode
from core.errors import Conflict, Malformed, Problem, Refusal
from core.validation import validate
from sites.models import Site
from sites.policy.job_classes import check_job_classes, grant_for
from sites.specs.grant import Grant, JobClass

Kind = AccountRequest.Kind
State = Account.State


def apply_approval(request: AccountRequest, approval: Approval, actor: User | None) -> None:
    """Carry out a request, and tell the applicant what is granted. Call it in the transaction that approves it."""
    if approval.unix_user and request.kind != Kind.ACCOUNT:
        detail = "Only a new account of one person can be given a personal Unix account here."
        raise Malformed(Problem(InputCode.INVALID_VALUE, detail, "Leave it out.", "unix_user"))
    months = request.duration_months if approval.duration_months is None else approval.duration_months
    limits = {name: getattr(request, name) for name in ("max_gpus_in_use", "gpu_hours")}
    terms = {name: value for name, value in limits.items() if value is not None}
    terms |= approval.model_dump(include={*Terms.model_fields} - {"job_classes"}, exclude_none=True)
    classes = approval.job_classes or request.classes
    asked = asked_figures(request)
    if request.account is None:
        _open_accounts(request, build_grant(request.site, classes, terms), months, approval.unix_user, actor)
    elif request.kind == Kind.MEMBER:
        join(request.account, request.students[0], actor)
    elif request.kind == Kind.STUDENTS:
        enrol(request.account, request.students, actor)
    else:
        _change(request.account, classes, terms, months, actor, with_students=True)
    assert request.account
    granted = granted_figures(request.account) if asked else {}
    if departures := differences(asked, granted):
        record_request_event(request, EventKind.REQUEST_APPROVED_WITH_CHANGES, actor, changes=_as_text(departures))
    mail_to(
        request.applicant.email, "request_approved", request=request, granted=granted.items(), departures=departures
    )


def check_grant_change(account: Account, terms: Terms) -> None:
    """Ask the cluster about the names that are new to the account's grant."""
    kept = {name: None for name, value in terms if value == account.grant_json.get(name)}
    require_known_to_cluster(account.site, terms.model_copy(update=kept))


def change_grant(
    *,
    account: Account,
    admin: User,
    terms: Terms,
    months: int = 0,
    note: str = "",
    with_students: bool = False,
    is_checked: bool = False,
) -> None:
    """Change an account's grant or end date, and tell its owner. A term that is given as None is lifted.

    A caller that holds a transaction has called `check_grant_change` before it, and passes `is_checked`.
    """
    require_admin(admin, account.site_id)
    if not is_checked:
        check_grant_change(account, terms)
    given = terms.model_dump(include={*Terms.model_fields} - {"job_classes"}, exclude_unset=True)
    with transaction.atomic():
        changes = _change(
            account, terms.job_classes or [], given, months, admin, note=note, with_students=with_students
        )
        if changes:
            mail_owner(account, "grant_changed", changes=changes, note=note)


def open_account(
    request: AccountRequest, owner: User, grant: Grant, end: datetime, actor: User | None, **fields: Any
) -> Account:
    account = Account(request=request, site=request.site, owner=owner, project=request.project, **fields)
    account.grant_json = grant.model_dump(mode="json")
    account.detail = Account.BEING_MADE
    set_end(account, end)
    account.save(force_insert=True)
    _record(EventKind.ACCOUNT_CREATED, account, actor)
    queue_sync(account, SyncTask.Occasion.APPROVED)
    return account


def enrol(course: Account, addresses: Sequence[str], actor: User | None) -> list[Account]:
    """Give each student who has none an account with the course's grant and end date."""
    course.refresh_from_db(from_queryset=Account.objects.select_for_update(no_key=True))
    if problem := why_unusable(course):
        raise Conflict(problem)
    present = {course.owner.email, *course.enrolled.values_list("owner__email", flat=True)}
    accounts = []
    for address in addresses:
        if address not in present:
            student = get_or_create_user(address)
            fields = {"tutor_email": course.owner.email, "course": course}
            accounts.append(open_account(course.request, student, course.grant, course.expires_at, actor, **fields))
            mail_owner(accounts[-1], "account_for_course")
    return accounts


def _open_accounts(
    request: AccountRequest, grant: Grant, months: int, unix_user: str | None, actor: User | None
) -> None:
    if not months:
        raise Malformed(Problem(InputCode.INVALID_VALUE, "An account needs some time.", "Give 1.", "duration_months"))
    if unix_user:
        require_own_unix_user(request.site, unix_user, request.applicant)
    end = timezone.now() + relativedelta(months=months)
    own = {"unix_user": unix_user or "", "is_personal": bool(unix_user), "is_teachers": request.kind == Kind.COURSE}
    request.account = open_account(
        request, request.applicant, grant, end, actor, tutor_email=request.tutor_email, **own
    )
    request.save(update_fields=["account"])
    if request.students:
        enrol(request.account, request.students, actor)


def _change(
    account: Account,
    classes: Sequence[JobClass],
    terms: dict[str, Any],
    months: int,
    actor: User | None,
    *,
    note: str = "",
    with_students: bool,
) -> list[Difference]:
    account.refresh_from_db(from_queryset=Account.objects.select_for_update(no_key=True))
    if account.standing == State.CLOSED:
        raise Conflict(Problem(AccountCode.WRONG_STATE, "The account is closed.", "A new account is needed."))
    before = account.grant
    after = build_grant(account.site, classes, terms, before)
    for student in account.enrolled.select_for_update(no_key=True) if with_students else ():
        grant = follow_course(student.grant, before, after)
        if student.standing != State.CLOSED and (changes := _store(student, grant, months, actor, note)):
            mail_owner(student, "grant_changed", changes=changes, note=note)
    return _store(account, after, months, actor, note)


def _store(account: Account, grant: Grant, months: int, actor: User | None, note: str) -> list[Difference]:
    end = max(account.expires_at, timezone.now()) + relativedelta(months=months) if months else None
    return store_grant(account, grant, end, actor, note)


def store_grant(
    account: Account, grant: Grant, end: datetime | None, actor: User | None, note: str
) -> list[Difference]:
    """Give a locked account its new grant, and perhaps a new end, which lies ahead."""
    before = granted_figures(account)
    account.grant_json = grant.model_dump(mode="json")
    if end:
        set_end(account, end)
        if account.state == State.EXPIRED and account.is_suspended:
            account.state = State.SUSPENDED
        elif account.state == State.EXPIRED:
            account.state = State.ACTIVE if account.folder else State.PROVISIONING
    account.save(update_fields=["grant_json", "expires_at", "noticed_days", "state"])
    changes = differences(before, granted_figures(account))
    _record(EventKind.ACCOUNT_CHANGED, account, actor, changes=_as_text(changes), note=note)
    queue_sync(account, SyncTask.Occasion.CHANGED)
    return changes


def _as_text(changes: list[Difference]) -> list[str]:
    return [str(each) for each in changes]


def build_grant(site: Site, classes: Sequence[JobClass], terms: dict[str, Any], before: Grant | None = None) -> Grant:
    parts = before.model_dump(mode="json") if before else {}
    if classes:
        if errors := check_job_classes(classes, site.profile)[0]:
            raise Refusal(*errors)
        needed = grant_for(classes, site.profile).model_dump(mode="json")
        parts["job_classes"] = needed["job_classes"]
        parts["restricted"] = sorted({*needed["restricted"], *parts.get("restricted", [])})
    grant = validate(Grant, {name: value for name, value in (parts | terms).items() if value is not None})
    is_unchanged = before and (before.job_classes, before.max_gpus_in_use) == (grant.job_classes, grant.max_gpus_in_use)
    if not is_unchanged and (problem := why_cap_is_too_low(grant.job_classes, grant.max_gpus_in_use)):
        raise Refusal(problem)
    return grant


def set_end(account: Account, end: datetime) -> None:
    account.expires_at = end
    # An account of one month needs no notice on its second day.
    account.noticed_days = NOTICE_DAYS[0] if (end - timezone.now()).days <= NOTICE_DAYS[0] + 1 else 999


def _record(kind: EventKind, account: Account, actor: User | None, **data: object) -> None:
    facts = {"grant": account.grant_json, "expires_at": account.expires_at.isoformat()}
    record_event(kind, subject=account, owner_id=account.owner_id, actor=actor, **facts, **data)
