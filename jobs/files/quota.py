"""Keeping what comes in within the grant. The disk is measured rarely, so transfers are counted in between."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.db.models import BigIntegerField, F
from django.db.models.functions import Greatest
from django.utils import timezone

from accounts.models import Account
from accounts.provisioning.disk_usage import measure_soon
from core.errors import Problem, Refusal
from core.units import format_size
from jobs.codes import FileCode

MIB = 1 << 20
FRESH = timedelta(minutes=1)

# Bytes of this process's transfers: those under way, and those too few yet to show in `disk_used_mib`.
_claimed: Counter[UUID] = Counter()
_odd: Counter[UUID] = Counter()
_lock = threading.Lock()


class Room:
    """`reserve` before bytes are sent, and set `used` to what has really changed."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self.claimed = self.used = 0

    def reserve(self, count: int) -> None:
        if count <= 0:
            return
        account = self.account
        with _lock:
            free = (
                (account.disk_limit_mib - (account.disk_used_mib or 0)) * MIB - _claimed[account.pk] - _odd[account.pk]
            )
            if count <= free:
                _claimed[account.pk] += count
                self.claimed += count
                return
        # A job may have deleted files since.
        stale = Account.objects.filter(pk=account.pk, disk_measured_at__lt=timezone.now() - FRESH)
        measure_soon(stale, within=timedelta())
        needed = format_size(-(-(self.claimed + count) // MIB))
        left = max(free + self.claimed, 0) // MIB
        limit = format_size(account.disk_limit_mib)
        detail = f"This needs at least {needed}, and {left} MiB of the account's grant of {limit} are free."
        raise Refusal(Problem(FileCode.DISK_GRANT_EXCEEDED, detail, "Delete files, or ask for more disk."))


@contextmanager
def room_in(account: Account) -> Iterator[Room]:
    room = Room(account)
    try:
        yield room
    finally:
        with _lock:
            _claimed[account.pk] -= room.claimed
            whole_mib, _odd[account.pk] = divmod(_odd[account.pk] + room.used, MIB)
        if room.used:
            row = Account.objects.filter(pk=account.pk)
            if whole_mib and account.disk_used_mib is not None:
                row.update(disk_used_mib=Greatest(F("disk_used_mib") + whole_mib, 0, output_field=BigIntegerField()))
            measure_soon(row)
