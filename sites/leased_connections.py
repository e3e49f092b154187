"""Tying a pooled Unix user's SSH connections to its lease, so that the next project inherits none of them."""

import logging
import threading
import time
from datetime import datetime
from functools import cache
from typing import Any, NoReturn

from django.db import connection as database
from django.db.models import QuerySet

from core.prepared_queries import fetch
from sites.models import Site
from sites.ssh.pool import ALL_KEPT, LeaseId

log = logging.getLogger(__name__)

CHECK_SECONDS = 2


def current_lease(site: Site, user: str) -> LeaseId | None:
    """Return the lease under which the Unix user is reached now. Its connections will be closed when it ends."""
    if user == site.user:
        return None
    rows = fetch(_open_lease, site, user)
    if not rows:
        return None
    _start_watching()
    return LeaseId(*rows[0])


def _open_lease(site: Site, user: str) -> QuerySet[Any, tuple[int, datetime]]:
    return site.leases.filter(unix_user=user, released_at=None).values_list("pk", "created_at")


@cache
def _start_watching() -> None:
    threading.Thread(target=_watch, daemon=True).start()


def _watch() -> NoReturn:
    """Close the connections of ended leases, for ever.

    Each process checks for itself, since any other may end a lease.
    """
    while True:
        time.sleep(CHECK_SECONDS)
        try:
            _close_ended()
        except Exception as error:  # the thread must outlive any failure of the database
            log.warning("Cannot check which leases have ended: %s", error)


def _close_ended() -> None:
    if not (connected := {lease for kept in ALL_KEPT for lease in kept.connected_leases()}):
        return
    try:
        rows = Site.objects.filter(leases__in=[lease.pk for lease in connected], leases__released_at__isnull=False)
        ended = {LeaseId(*row) for row in rows.values_list("leases", "leases__created_at")}
    finally:
        database.close()
    for kept in ALL_KEPT:
        kept.close(ended)
