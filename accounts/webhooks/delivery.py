"""Calling webhooks, as the Standard Webhooks specification has it."""

import json
import random
import socket
import ssl
from datetime import timedelta
from functools import cache
from uuid import UUID

import httpx
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from accounts.models import Delivery, Webhook
from accounts.webhooks.allowed_addresses import may_reach
from accounts.webhooks.subscriptions import ASK_FOR_NETWORK
from core.database import release_database
from core.encryption import decrypt
from core.prepared_queries import current_time
from core.retry import pause

State = Delivery.State

TIMEOUT_SECONDS = 15
LEASE = timedelta(minutes=2)
RETRY_SECONDS = [5, 30, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600]
GIVEN_UP_AFTER = timedelta(days=3)
KEPT_FOR = timedelta(days=30)


class Undeliverable(Exception):
    pass


def due_deliveries() -> QuerySet[Delivery]:
    now = current_time()
    due = Delivery.objects.filter(due_at__lte=now, webhook__due_at__lte=now, webhook__user__is_active=True)
    return due.select_related("webhook", "event__actor")


def call_webhook(webhook_id: UUID) -> None:
    """Send what is due, oldest first. After a failure the webhook rests, so that a backlog is no flood."""
    while delivery := due_deliveries().filter(webhook=webhook_id).order_by("created_at", "event").first():
        unclaimed = Webhook.objects.filter(pk=webhook_id, due_at=delivery.webhook.due_at)
        if not unclaimed.update(due_at=timezone.now() + LEASE):
            return
        release_database()  # a slow receiver must not hold the pool's connections
        try:
            _record_attempt(delivery, _post(delivery), "")
        except Undeliverable as error:
            _record_attempt(delivery, None, str(error))


def prune_deliveries() -> None:
    now = timezone.now()
    Delivery.objects.filter(due_at__isnull=False, created_at__lt=now - GIVEN_UP_AFTER).update(
        state=State.FAILED, due_at=None
    )
    Delivery.objects.filter(created_at__lt=now - KEPT_FOR).delete()


def _post(delivery: Delivery) -> int:
    if not (secret := decrypt(delivery.webhook.secret)):
        raise Undeliverable("Its secret was lost with the gateway's earlier secret key. Add the webhook anew.")
    event = delivery.event
    now = timezone.now()
    url = httpx.URL(delivery.webhook.url)
    data = {"id": event.number, "subject": event.subject, "actor": event.actor and event.actor.email, **event.data}
    body = json.dumps({"type": event.kind, "timestamp": event.created_at.isoformat(), "data": data})
    headers = {
        "host": url.netloc.decode(),
        "content-type": "application/json",
        "user-agent": "jobgate",
        "webhook-id": str(delivery.pk),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(secret).sign(str(delivery.pk), now, body),
    }
    name = url.raw_host.decode()
    with httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False, verify=_certificates()) as client:
        for address in _addresses(name):
            # The call goes to the very address that was judged: a second look-up could give another.
            options = {"content": body, "headers": headers, "extensions": {"sni_hostname": name}}
            try:
                with client.stream("POST", url.copy_with(host=address), **options) as reply:  # type: ignore[arg-type]
                    return reply.status_code
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = f"Cannot connect: {error}"
            except httpx.HTTPError as error:
                raise Undeliverable(f"No answer: {type(error).__name__}") from error
    raise Undeliverable(failure)


def _addresses(name: str) -> list[str]:
    try:
        found = [str(each[4][0]) for each in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError) as error:
        raise Undeliverable(f"Cannot look up {name}: {error}") from error
    if allowed := [address for address in found if may_reach(address)]:
        return allowed[:3]
    raise Undeliverable(f"{name} has no public address. {ASK_FOR_NETWORK}")


@cache
def _certificates() -> ssl.SSLContext:
    return ssl.create_default_context()  # the system's, which include a university's own authority


def _record_attempt(delivery: Delivery, status: int | None, detail: str) -> None:
    now = timezone.now()
    attempts = delivery.attempts + 1
    state = State.DELIVERED
    due_at = None
    failures = 0
    if not (status and 200 <= status < 300):
        state = State.FAILED
        failures = delivery.webhook.failures + 1
        detail = detail or f"The answer was {status}, and only 2xx counts. Redirects are not followed."
        if attempts <= len(RETRY_SECONDS):
            state = State.PENDING
            due_at = now + timedelta(seconds=RETRY_SECONDS[attempts - 1] * random.uniform(0.8, 1))
    with transaction.atomic():
        rest = pause(failures, longest=300) if failures else timedelta(0)
        Webhook.objects.filter(pk=delivery.webhook_id).update(
            failures=failures, due_at=now + rest, is_gone=status == 410
        )
        outcome = {"attempts": attempts, "status": status, "detail": detail[:500], "tried_at": now}
        Delivery.objects.filter(pk=delivery.pk).update(state=state, due_at=due_at, **outcome)
        if status == 410:
            delivery.webhook.deliveries.filter(state=State.PENDING).update(state=State.FAILED, due_at=None)
