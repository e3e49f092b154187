"""The link by which a tutor decides without an account. It names one revision, so any step or edit ends it."""

from datetime import timedelta
from urllib.parse import urlencode

from django.conf import settings
from django.core import signing

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.models import AccountRequest, Event
from core.errors import Conflict, Forbidden, Problem

LIFETIME = timedelta(days=14)
SALT = "tutor-link"
_DECISIONS = (EventKind.REQUEST_TUTOR_APPROVED, EventKind.REQUEST_NEEDS_INFO, EventKind.REQUEST_REJECTED)


def tutor_link(request: AccountRequest) -> str:
    key = signing.dumps([request.pk.hex, request.revision], salt=SALT)
    return f"{settings.PUBLIC_URL}/tutor?{urlencode({'key': key}, safe=':')}"  # paths are logged, and queries are not


def request_of_link(key: str) -> AccountRequest:
    try:
        request_id, revision = signing.loads(key.strip(), salt=SALT, max_age=LIFETIME)
    except signing.SignatureExpired:
        fix = "Sign in to decide, or ask the student to send the request again."
        raise Conflict(Problem(AccountCode.LINK_EXPIRED, f"The link is over {LIFETIME.days} days old.", fix)) from None
    except signing.BadSignature:
        fix = "Copy all of it from the mail."
        raise Forbidden(Problem(AccountCode.LINK_INVALID, "The link is not one that the gateway made.", fix)) from None
    current = AccountRequest.objects.filter(pk=request_id, revision=revision, state=AccountRequest.State.PENDING_TUTOR)
    if request := current.select_related("site", "applicant", "account").first():
        return request
    detail = "The link has been used, or the request was changed or withdrawn since."
    raise Conflict(Problem(AccountCode.LINK_EXPIRED, detail, "If your consent is needed again, a new link is mailed."))


def decision_by_link(key: str) -> tuple[AccountRequest, EventKind] | None:
    """Return what the tutor has decided on the link's revision, if they have."""
    try:
        request_id, revision = signing.loads(key.strip(), salt=SALT, max_age=LIFETIME)
    except signing.BadSignature:
        return None
    if request := AccountRequest.objects.filter(pk=request_id).first():
        for event in Event.objects.filter(subject=str(request.pk), kind__in=_DECISIONS).select_related("actor"):
            decider = event.actor.email if event.actor else event.data.get("by_link")
            if event.data.get("revision") == revision and decider == request.tutor_email:
                return request, EventKind(event.kind)
    return None
