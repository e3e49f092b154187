"""Where a request stands, and what has happened to a request or a job, in words."""

from dataclasses import dataclass
from datetime import datetime

from accounts.events.kinds import EventKind
from accounts.models import Account, AccountRequest, Event
from jobs.models import Job

Kind = AccountRequest.Kind
State = AccountRequest.State

LATEST = 50
_WORDS: dict[str, str] = {
    EventKind.REQUEST_CREATED: "Sent",
    EventKind.REQUEST_REVISED: "Answered or changed",
    EventKind.REQUEST_TUTOR_APPROVED: "The tutor agreed",
    EventKind.REQUEST_TUTOR_REMINDED: "The tutor was reminded",
    EventKind.REQUEST_NEEDS_INFO: "A question was asked",
    EventKind.REQUEST_REJECTED: "Turned down",
    EventKind.REQUEST_APPROVED_WITH_CHANGES: "Granted with changes (asked → granted)",
    EventKind.ACCOUNT_CHANGED: "The grant was changed",
    EventKind.REQUEST_TUTOR_CHANGED: "The tutor changed",
    EventKind.HANDOVER_ASKED: "A successor was asked",
    EventKind.HANDOVER_DECLINED: "The successor declined",
    EventKind.HANDOVER_WITHDRAWN: "The successor is no longer asked",
    EventKind.ACCOUNT_LEASED: "Got a service account",
    EventKind.ACCOUNT_RELEASED: "Returned its service account",
    EventKind.ACCOUNT_USES_PERSONAL_USER: "Moved to the owner's Unix account",
    EventKind.ACCOUNT_EXTERNAL_JOBS: "Jobs were submitted outside the gateway",
}


@dataclass(frozen=True)
class Entry:
    what: str
    who: str
    at: datetime
    note: str
    changes: list[str]


def in_words(event: Event) -> str:
    return _WORDS.get(event.kind) or event.kind.partition(".")[2].replace("_", " ").capitalize()


def history_of(subject: AccountRequest | Account | Job) -> list[Entry]:
    events = Event.objects.filter(subject=str(subject.pk)).select_related("actor").order_by("-pk")[:LATEST]
    return [
        Entry(
            in_words(event),
            event.actor.email if event.actor else event.data.get("by_link", ""),
            event.created_at,
            event.data.get("note", ""),
            event.data.get("changes", []),
        )
        for event in reversed(events)
    ]


def steps_of(asked: AccountRequest) -> list[tuple[str, str]]:
    """Return each step of a request, and whether it is `done`, is due `now`, has `stopped` it, or lies `ahead`."""
    names = ["Sent", *(["Tutor"] if asked.tutor_email else [])]
    if not (asked.kind == Kind.MEMBER and asked.tutor_email) or asked.state == State.PENDING_ADMIN:
        names.append("Administrator")
    names.append("Approved")
    if asked.state == State.APPROVED:
        return [(name, "done") for name in names]
    reached = min(2 if asked.tutor_agreed_at else 1, len(names) - 2)
    statuses = ["done"] * reached + ["now" if asked.is_open else "stopped"] + ["ahead"] * (len(names) - reached - 1)
    return list(zip(names, statuses, strict=True))
