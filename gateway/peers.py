"""Exchanging counts with the other web processes, on any host, so that each rate and each share is counted once."""

import time
import uuid
from datetime import timedelta
from typing import NoReturn

from django.utils import timezone

from core import shared_counts
from core.concurrency import failures_logged
from core.database import release_database
from jobs.models import WebProcess

EXCHANGE_SECONDS = 1
BETWEEN_SIGNS_OF_LIFE = timedelta(seconds=5)
PRESUMED_DEAD = timedelta(seconds=15)


def keep_exchanging() -> NoReturn:
    own_id = uuid.uuid4()
    while True:
        shared = False
        with failures_logged("share this process's counts"):
            exchange(own_id)
            shared = True
        if not shared:
            shared_counts.learn([])
        release_database()
        time.sleep(EXCHANGE_SECONDS)


def exchange(own_id: uuid.UUID) -> None:
    rows = WebProcess.objects.in_bulk()
    now = timezone.now()
    own = rows.pop(own_id, None)
    alive = {pk: row for pk, row in rows.items() if abs(now - row.at) < PRESUMED_DEAD}
    shared_counts.learn(row.counts for row in alive.values())
    counts = shared_counts.own_counts()
    has_news = bool(alive) and own is not None and own.counts != counts
    if own is None or has_news or abs(now - own.at) > BETWEEN_SIGNS_OF_LIFE:
        WebProcess(own_id, counts, now).save()
        WebProcess.objects.filter(pk__in=rows.keys() - alive.keys()).delete()
