"""The one way in which an account request changes."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import AccountRequest, User
from accounts.requests.notifications import ask_tutor, notify_of_state
from core.errors import Conflict, Problem

State = AccountRequest.State

REMINDER = timedelta(days=4)


def open_request(request: AccountRequest) -> AccountRequest:
    request.state = State.PENDING_TUTOR if request.tutor_email else State.PENDING_ADMIN
    request.remind_at = timezone.now() + REMINDER if request.tutor_email else None
    with transaction.atomic():
        request.save(force_insert=True)
        record_request_event(request, EventKind.REQUEST_CREATED, request.applicant, terms_version=request.terms_version)
        notify_of_state(request)
    return request


def transition_request(
    request: AccountRequest,
    kind: EventKind,
    sources: Sequence[State],
    target: State,
    *,
    actor: User | None,
    note: str,
    by_gateway: bool = False,
    **fields: Any,
) -> None:
    """Change a request's state, if it is still at the revision that `request` holds.

    An actor of None is the tutor, who has used the mailed link, unless `by_gateway` is set.
    """
    now = timezone.now()
    seen = request.revision
    fields |= {"state": target, "note": note, "revision": F("revision") + 1, "waiting_since": now}
    fields["remind_at"] = now + REMINDER if target == State.PENDING_TUTOR else None
    with transaction.atomic():
        moved = AccountRequest.objects.filter(pk=request.pk, state__in=sources, revision=seen).update(**fields)
        request.refresh_from_db()
        if not moved:
            raise Conflict(_why_not(request, sources))
        link = {} if actor or by_gateway else {"by_link": request.tutor_email}
        record_request_event(request, kind, actor, note=note, revision=seen, **link)
        notify_of_state(request)


def change_tutor(request: AccountRequest, tutor_email: str, actor: User, note: str) -> None:
    """Pass an open request to another tutor. With none, a new account's applicant is asked, or the administrators."""
    if request.state == State.NEEDS_INFO or (not tutor_email and request.account_id is None):
        target = State.NEEDS_INFO
    else:
        target = State.PENDING_TUTOR if tutor_email else State.PENDING_ADMIN
    note = request.note if request.state == State.NEEDS_INFO else note  # the open question stays
    kind = EventKind.REQUEST_TUTOR_CHANGED
    transition_request(request, kind, AccountRequest.OPEN, target, actor=actor, note=note, tutor_email=tutor_email)


def reject_for_retired_site(request: AccountRequest) -> None:
    note = f"{request.site} is retired."
    kind = EventKind.REQUEST_REJECTED
    transition_request(request, kind, AccountRequest.OPEN, State.REJECTED, actor=None, note=note, by_gateway=True)


def record_request_event(request: AccountRequest, kind: EventKind, actor: User | None, **data: Any) -> None:
    record_event(kind, subject=request, owner_id=request.applicant_id, actor=actor, **data)


def remind_tutors() -> None:
    for request in AccountRequest.objects.filter(remind_at__lte=timezone.now()):
        with transaction.atomic():
            if AccountRequest.objects.filter(pk=request.pk, remind_at=request.remind_at).update(remind_at=None):
                record_request_event(request, EventKind.REQUEST_TUTOR_REMINDED, None)
                ask_tutor(request, is_reminder=True)


def _why_not(request: AccountRequest, sources: Sequence[State]) -> Problem:
    if request.state in sources:
        detail = "The request has changed since you read it."
        return Problem(AccountCode.REQUEST_CHANGED, detail, "Read it again, and then send this again.")
    fix = "Wait for that step." if request.is_open else "A new request is needed to change that."
    detail = f"The request {'' if request.is_open else 'is '}{request.get_state_display().lower()}."
    return Problem(AccountCode.WRONG_STATE, detail, fix)
