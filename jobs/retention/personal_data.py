"""Exporting and erasing what the gateway holds on a person."""

import re
from collections.abc import Iterator
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models, transaction
from django.db.models import Q
from django.db.models.functions import Cast
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.grants.lifecycle import transition_account
from accounts.models import Account, AccountRequest, Event, Identity, Mail, User
from accounts.permissions import require_admin, visible_webhooks
from core.errors import Conflict, Problem
from jobs.control.blocking import block
from jobs.models import Label, Payload
from jobs.states import OPEN

ERASED = "(erased)"
_ADDRESS = re.compile(r"(?<![^\s“(])[^\s@“(]++@[\w.-]*\w")
_SECRET = {"password", "digest", "secret", "secrets", "request_digest"}
_IMPERSONAL = {"reason", "expires_at", "terms_version", "days", "unix_user"}


def export(user: User) -> Iterator[str]:
    """Yield a person's data as one JSON object, in pieces, since there may be a million events."""
    jobs = user.jobs.annotate(
        request=models.F("payload__request"),
        script=models.F("payload__launch_json__script"),
        task_states=Cast("arraytasks__text", models.JSONField()),
        usage=Cast("measurement__text", models.JSONField()),
    )
    tables: dict[str, models.QuerySet[Any]] = {
        "person": User.objects.filter(pk=user.pk),
        "identities": Identity.objects.filter(user=user),
        "tokens": user.tokens.all(),
        "webhooks": visible_webhooks(user),
        "requests": user.account_requests.all(),
        "accounts": user.accounts.all(),
        "memberships": user.memberships.all(),
        "jobs": jobs,
        "templates": user.job_templates.all(),
        "events": Event.objects.filter(owner=user),
    }
    tables = {name: rows.values() for name, rows in tables.items()} | {"notes_to_others": _notes_to_others(user)}
    encode = DjangoJSONEncoder().encode
    for count, (name, rows) in enumerate(tables.items()):
        yield f'{"," if count else "{"}\n"{name}": ['
        for number, row in enumerate(rows.order_by("created_at").iterator(200)):
            separator = ",\n" if number else "\n"
            yield separator + encode({key: value for key, value in row.items() if key not in _SECRET})
        yield "]"
    yield "}\n"


def _written_by(user: User) -> Q:
    return Q(actor=user) | Q(kind__startswith="account_request.", actor=None, data__by_link=user.email)


def _notes_to_others(user: User) -> models.QuerySet[Any]:
    """Return what the person decided and wrote as a tutor or an administrator, without the others' own data."""
    events = Event.objects.filter(_written_by(user)).exclude(owner=user)
    return events.values("kind", "subject", "created_at", note=models.F("data__note"))


def erase(*, user: User, admin: User, despite_dependants: bool = False) -> None:
    """Block the person, close their accounts, and remove their address, name and words. Figures and dates stay."""
    require_admin(admin)
    block(user=user, admin=admin, despite_dependants=despite_dependants)
    if user.jobs.filter(state__in=OPEN).exists():
        detail = "The person is blocked, and their jobs are being cancelled."
        raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "Erase them once the jobs have ended."))
    old = user.email
    new = f"erased-{user.pk}@erased.invalid"
    with transaction.atomic():
        for account in user.accounts.all():
            transition_account(account, [*Account.OPEN, Account.State.EXPIRED], Account.State.CLOSED, actor=admin)
        _erase_notes_on_requests(user)
        _erase_own_words(user)
        _erase_from_others(user, old, new)
        for relation in User._meta.related_objects:  # tokens, memberships, sign-in methods
            if relation.on_delete is models.CASCADE:
                relation.field.model._base_manager.filter(**{relation.field.name: user}).delete()
        for mail in Mail.objects.filter(Q(to=old) | Q(body__contains=old)):
            if old in (mail.to, *_ADDRESS.findall(mail.body)):  # it may only be part of someone else's address
                mail.delete()
        User.objects.filter(pk=user.pk).update(
            email=new, name="", is_staff=False, last_login=None, erased_at=timezone.now()
        )
        record_event(EventKind.USER_ERASED, subject=user, owner_id=user.pk, actor=admin)
    user.refresh_from_db()


def _erase_notes_on_requests(user: User) -> None:
    """Blank a request's latest note if this person wrote it. Others' notes on the same request stay."""
    written = Event.objects.filter(_written_by(user), kind__startswith="account_request.")
    for request_id, data in written.values_list("subject", "data"):
        AccountRequest.objects.filter(pk=request_id, note=data.get("note", "")).update(note="")


def _erase_own_words(user: User) -> None:
    def nameless(classes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [each | {"name": ERASED} for each in classes]

    for request in user.account_requests.all():
        request.project = ERASED
        request.job_classes = nameless(request.job_classes)
        request.description = request.note = request.tutor_note = ""
        request.save()
    for account in user.accounts.all():
        grant = account.grant_json | {"job_classes": nameless(account.grant_json["job_classes"])}
        Account.objects.filter(pk=account.pk).update(project=ERASED, grant_json=grant)
    user.jobs.update(name=ERASED, detail=ERASED, labels={}, warnings=[], idempotency_key="", request_digest="")
    Payload.objects.filter(job__owner=user).delete()
    Label.objects.filter(job__owner=user).delete()
    Event.objects.filter(owner=user, kind__startswith="job.").redact({})
    for event in Event.objects.filter(Q(owner=user) | Q(actor=user)).exclude(data={}):
        kept = _IMPERSONAL if event.owner_id == user.pk else event.data.keys() - {"note", "detail"}
        Event.objects.filter(pk=event.pk).redact({key: value for key, value in event.data.items() if key in kept})


def _erase_from_others(user: User, old: str, new: str) -> None:
    def replaced(value: Any) -> Any:
        return (
            _ADDRESS.sub(lambda found: new if found[0] == old else found[0], value) if isinstance(value, str) else value
        )

    Account.objects.filter(tutor_email=old).update(tutor_email=new)
    AccountRequest.objects.filter(tutor_email=old).update(tutor_email=new, tutor_note="")
    mentions = Q(students__icontains=old) | Q(note__contains=old) | Q(tutor_note__contains=old)
    for request in AccountRequest.objects.filter(mentions):
        request.students = [replaced(each) for each in request.students]
        request.note = replaced(request.note)
        request.tutor_note = replaced(request.tutor_note)
        request.save(update_fields=["students", "note", "tutor_note"])
    for event in Event.objects.filter(data__icontains=old):
        words = {"note": ""} if event.data.get("by_link") == old else {}
        Event.objects.filter(pk=event.pk).redact({key: replaced(value) for key, value in event.data.items()} | words)
