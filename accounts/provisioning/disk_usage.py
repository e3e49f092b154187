"""Measuring an account's folder against its grant."""

import logging
import re
import shlex
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.mail.messages import mail_owner
from accounts.models import Account
from accounts.provisioning.sync_queue import queue_sharing
from core.errors import Problem
from core.units import format_size
from sites import connections
from sites.models import Site
from sites.schedulers.records import output_of
from sites.ssh.errors import SshError

log = logging.getLogger(__name__)

# `du` is hard on a shared file system, so it runs rarely unless something has happened.
WHEN_IDLE = timedelta(days=1)
AFTER_WORK = timedelta(minutes=10)
WHILE_COUNTING = timedelta(minutes=1)

# `common` itself is left out: its ACL says who gets in.
_SHARE_CONTENTS = """timeout 5 find common -mindepth 1 -maxdepth 1 ! -type l -exec chmod -R go+rX,go-w {} + 2>/dev/null
"""

_REMOVE_OLD_UPLOADS = "find uploads -mindepth 1 -maxdepth 1 -cmin +1440 -exec rm -rf {} +"  # cut ones are kept a day

# A large tree takes longer than a round trip may, so the command runs on by itself. A later visit gets its figure.
_MEASURE = """if [ ! -s disk-use ] && [ -z "$(find disk-use -mmin -60 2>/dev/null)" ]; then
    { eval "$jg_tidy"; timeout 1h bash --norc -c "$jg_measure" || echo failed; } >disk-use 2>/dev/null </dev/null &
    for _ in {1..50}; do [ -s disk-use ] && break; sleep 0.1; done
fi
[ -s disk-use ] && head -c 200 disk-use && rm disk-use"""


def due_measurements() -> QuerySet[Account]:
    return (
        Account.objects.filter(disk_due_at__lte=timezone.now()).exclude(state=Account.State.CLOSED).exclude(folder="")
    )


def measure_soon(accounts: QuerySet[Account], within: timedelta = AFTER_WORK) -> None:
    soon = timezone.now() + within
    accounts.filter(disk_due_at__gt=soon).update(disk_due_at=soon)
    over = [account.pk for account in accounts if why_too_full(account)]
    if over:  # its owner is probably cleaning up, and waits for the new figure
        accounts.filter(pk__in=over).update(disk_due_at=timezone.now())


def why_too_full(account: Account) -> Problem | None:
    if (account.disk_used_mib or 0) <= account.disk_limit_mib:
        return None
    used = format_size(account.disk_used_mib or 0)
    limit = format_size(account.disk_limit_mib)
    fix = "Delete files, as a setup job still can, or ask for more disk."
    return Problem(
        AccountCode.DISK_EXCEEDED, f"The account holds {used} of files, and is granted {limit}.", fix, "account"
    )


def measure_disks(site: Site) -> None:
    for account in due_measurements().filter(site=site):
        measure(account)


def measure(account: Account) -> None:
    now = timezone.now()
    row = Account.objects.filter(pk=account.pk)
    if not due_measurements().filter(pk=account.pk).update(disk_due_at=now + WHILE_COUNTING):
        return
    if account.common_problem:
        queue_sharing(account)
    try:
        answer = connections.run(account.site, account.unix_user, {"disk": _command(account)})["disk"]
    except SshError:
        row.update(disk_due_at=now + AFTER_WORK)
        return
    if not account.site.profile.disk.measure:
        row.update(disk_used_mib=None, disk_measured_at=None, disk_due_at=now + WHEN_IDLE)
        return
    if not (found := re.match(r"\s*([0-9]{1,15})\*?(\s|$)", answer.text)):  # quota tools add a star when over
        if answer.status == 0:
            log.warning(
                "disk.command printed no number of KiB: %s", output_of(answer), extra={"site": account.site.name}
            )
            row.update(disk_due_at=now + AFTER_WORK * 6)
        return
    was_too_full = why_too_full(account)
    account.disk_used_mib = int(found[1]) // 1024
    problem = why_too_full(account)
    with transaction.atomic():
        row.update(disk_used_mib=account.disk_used_mib, disk_measured_at=now)
        row.update(disk_due_at=now + (AFTER_WORK * 6 if problem else WHEN_IDLE))
        if problem and not was_too_full:
            record_event(
                EventKind.ACCOUNT_DISK_EXCEEDED, subject=account, owner_id=account.owner_id, detail=problem.detail
            )
            mail_owner(account, "account_over_disk_grant", problem=problem)


def _command(account: Account) -> str:
    disk = account.site.profile.disk
    # What a teacher has put there with a strict umask must be readable for the students.
    share = _SHARE_CONTENTS if account.is_teachers else ""
    settings = f"jg_tidy={shlex.quote(_REMOVE_OLD_UPLOADS)} jg_measure={shlex.quote(disk.command)}"
    work = f"{settings}\n{_MEASURE}" if disk.measure else f"{_REMOVE_OLD_UPLOADS} &>/dev/null & :"
    return f"cd {shlex.quote(account.folder)} && {{ {share}{work}; }}"
