"""Showing that a worker is alive. The record of its sweeps also reveals a changed clock or a wrong secret key."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from jobs.models import Sweep
from worker.clock import TOLERANCE, move_times_back

log = logging.getLogger(__name__)

BETWEEN_RECORDS = timedelta(seconds=5)

_own_digests: set[str] = set()


def record_sweep() -> bool:
    """Note that this worker looks for work, unless that was done within the last seconds. Return True if noted."""
    digest = _key_digest()
    for rotated in _own_digests - {digest}:
        Sweep.objects.filter(pk=rotated).delete()
        _own_digests.discard(rotated)
    _own_digests.add(digest)
    sweeps = dict(Sweep.objects.values_list("pk", "at"))
    now = timezone.now()  # read afterwards, or a slow query would look like a clock that was set back
    if (latest := max(sweeps.values(), default=now)) > now + TOLERANCE:
        _follow_the_clock(latest, now)
        return False
    if (own := sweeps.pop(digest, None)) is None:
        Sweep.objects.get_or_create(pk=digest, defaults={"at": now})
    elif own > now - BETWEEN_RECORDS or not Sweep.objects.filter(pk=digest, at=own).update(at=now):
        return False
    if any(Sweep.is_fresh((now - at).total_seconds()) for at in sweeps.values()):
        log.error("Another worker has a different secret key. Give all the same JOBGATE_SECRET_KEY.")
    elif sweeps:
        Sweep.objects.filter(pk__in=sweeps).delete()
    return True


def workers_have_this_key() -> bool:
    """Return False if a running worker has another secret key than this process."""
    return {digest for digest, age in Sweep.ages_by_key().items() if Sweep.is_fresh(age)} <= {_key_digest()}


def _key_digest() -> str:
    return salted_hmac("key digest", "", str(settings.SECRET_KEY), algorithm="sha256").hexdigest()


def _follow_the_clock(latest: datetime, now: datetime) -> None:
    with transaction.atomic():
        if Sweep.objects.filter(at=latest).update(at=now):  # one worker of several does it
            Sweep.objects.filter(at__gt=now).update(at=now)
            move_times_back(latest - now)
            log.warning("The clock was set back by %d s, or another host's is ahead.", (latest - now).total_seconds())


def show_life() -> None:
    if settings.HEARTBEAT_FILE:
        with suppress(OSError):  # the health check then fails, which is how this shows
            Path(settings.HEARTBEAT_FILE).touch()
