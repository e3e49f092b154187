"""People's webhooks, and which events each one gets."""

import base64
import secrets
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Annotated

from django.db import transaction
from django.db.models import Q
from pydantic import AfterValidator, Field, HttpUrl

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import Delivery, Event, User, Webhook
from accounts.webhooks.allowed_addresses import may_reach
from core.encryption import encrypt
from core.errors import Problem, Refusal
from core.tasks import enqueue
from core.validation import BadValue, StrictModel, nearest, quote_value

MAX_WEBHOOKS = 10
ASK_FOR_NETWORK = "Use a public address, or ask an administrator to add the network to JOBGATE_WEBHOOK_NETWORKS."


def _plain(url: HttpUrl) -> HttpUrl:
    if url.username or url.password:
        raise BadValue("The URL holds a name or a password.", "Leave them out, and check the signature instead.")
    if len(str(url)) > 2000:
        raise BadValue("The URL is too long.", "Give at most 2000 characters.")
    return url


def _known_kind(pattern: str) -> str:
    if any(fnmatchcase(kind, pattern) for kind in EventKind):
        return pattern
    match = nearest(pattern, EventKind)
    fix = f"Use `{match}`, if that is what you meant." if match else "`jobgate codes` lists the kinds."
    raise BadValue(f"No event has the kind {quote_value(pattern)}.", fix)


class WebhookSpec(StrictModel):
    """A new webhook."""

    url: Annotated[HttpUrl, AfterValidator(_plain)]
    kinds: list[Annotated[str, Field(pattern=r"^[a-z_]{1,25}\.([a-z_]{1,25}|\*)$"), AfterValidator(_known_kind)]] = (
        Field([], max_length=50, description="Kinds of events, such as `job.failed` or `job.*`. By default, all.")
    )


def add_webhook(*, user: User, spec: WebhookSpec) -> tuple[Webhook, str]:
    """Return the row, and the secret that its calls are signed with."""
    host = (spec.url.host or "").strip("[]")
    with suppress(ValueError):  # a name is judged at each call, by the address that it then has
        if not may_reach("127.0.0.1" if host == "localhost" else host):
            raise Refusal(Problem(AccountCode.ADDRESS_FORBIDDEN, f"{host} is not public.", ASK_FOR_NETWORK, "url"))
    if user.webhooks.count() >= MAX_WEBHOOKS:
        raise Refusal(Problem(AccountCode.TOO_MANY_WEBHOOKS, f"You have {MAX_WEBHOOKS} webhooks.", "Delete one."))
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    with transaction.atomic():
        webhook = user.webhooks.create(
            url=str(spec.url), kinds=spec.kinds, secret=encrypt(secret), admin=user.has_admin_rights
        )
        record_event(EventKind.WEBHOOK_ADDED, subject=webhook, owner_id=user.pk, actor=user)
    return webhook, secret


def delete_webhook(*, webhook: Webhook, actor: User) -> None:
    with transaction.atomic():
        if Webhook.objects.filter(pk=webhook.pk).delete()[0]:
            record_event(EventKind.WEBHOOK_DELETED, subject=webhook, owner_id=webhook.user_id, actor=actor)


def queue_deliveries(events: Sequence[Event]) -> None:
    """Queue the webhook calls for these events.

    A webhook gets what the token or session that added it would see in /events.
    """
    concerned = Q(user__in={event.owner_id for event in events}) | Q(admin=True)
    webhooks = Webhook.objects.filter(concerned, is_gone=False, user__is_active=True).select_related("user")
    deliveries = [
        Delivery(webhook=webhook, event=event)
        for webhook in webhooks.select_for_update(no_key=True, of=["self"])  # so that none is deleted meanwhile
        for event in events
        if _wants(webhook, event)
    ]
    if Delivery.objects.bulk_create(deliveries):
        enqueue("sweep")


def _wants(webhook: Webhook, event: Event) -> bool:
    may_see = event.owner_id == webhook.user_id or (webhook.admin and webhook.user.administers(event.site_id or 0))
    is_new = event.created_at >= webhook.created_at
    return may_see and is_new and any(fnmatchcase(event.kind, kind) for kind in webhook.kinds or ["*"])
