"""Telling the cluster of an account's changes: the site's own command, the scheduler's limits, a course's ACLs."""

import json
import shlex

from django.db import transaction
from django.utils import timezone

from accounts.mail.messages import mail_admins
from accounts.models import Account, SyncTask
from accounts.provisioning.course_folder import share_common_folder
from accounts.provisioning.scheduler_limits import mirror_limits
from accounts.provisioning.sync_queue import due_sync_tasks
from accounts.provisioning.unix_users import OwnUnixUser, use_personal_unix_user
from core.errors import Refusal
from core.retry import pause
from core.validation import validate
from sites import connections
from sites.models import Site
from sites.schedulers.records import output_of
from sites.ssh.errors import SshError, details_of
from sites.ssh.framing import Answer, timeout

FAILURES_BEFORE_MAIL = 3
SETUP_FAILED = "Setting it up on the cluster failed, and is tried again. The site's administrators can see why."
LONGEST_PAUSE_SECONDS = 600
LONGEST_PAUSE_FOR_LIMITS = 60  # a resumed account can run no job meanwhile

# These bring the cluster to the account's present state, so one run serves all tasks of its kind that wait.
_UPDATES = {SyncTask.Occasion.LIMITS.value: mirror_limits, SyncTask.Occasion.SHARING.value: share_common_folder}


def run_sync_tasks(site: Site) -> None:
    lease = 2 * site.round_trip_lease
    while task := due_sync_tasks().filter(account__site=site).select_related("account__owner").first():
        if not SyncTask.objects.filter(pk=task.pk, due_at=task.due_at).update(due_at=timezone.now() + lease):
            continue
        update = _UPDATES.get(task.occasion)
        served = [task.pk]
        if update:
            served = list(task.account.sync_tasks.filter(occasion=task.occasion).values_list("pk", flat=True))
            task.account.refresh_from_db()
        try:
            obstacle = update(site, task.account) if update else _run_command(site, task)
        except (SshError, Refusal) as error:
            obstacle = details_of(error)
        if obstacle:
            _postpone(task, obstacle)
        else:
            SyncTask.objects.filter(pk__in=served).delete()


def as_json(account: Account, occasion: str) -> dict[str, object]:
    has_lease = account.leases.filter(unix_user=account.unix_user, released_at=None).exists()
    return {
        "occasion": occasion,
        "id": str(account.pk),
        "site": account.site.name,
        "project": account.project,
        "state": account.standing,
        "owner": account.owner.email,
        "tutor": account.tutor_email or None,
        "members": sorted(account.memberships.values_list("user__email", flat=True)),
        "unix_user": account.unix_user or (None if account.site.pool else account.site.user),
        "unix_user_is": "personal" if account.is_personal else "leased" if has_lease else "shared",
        "folder": account.folder or None,
        "disk_mib": account.disk_limit_mib,
        "grant": account.grant_json,
        "expires_at": account.expires_at.isoformat(),
    }


def _run_command(site: Site, task: SyncTask) -> str | None:
    if not (hook := site.profile.accounts.command):
        return None
    facts = shlex.quote(json.dumps(as_json(task.account, task.occasion)))
    command = f"printf '%s\\n' {facts} | {timeout(0.85)} bash -c {shlex.quote(hook)}"
    answer = connections.run(site, site.user, {"command": command})["command"]
    if answer.status != 0:
        return f"The site's command failed with status {answer.status}: {output_of(answer)}"
    if task.occasion == SyncTask.Occasion.APPROVED and not task.account.is_personal:
        _take_unix_user(task.account, answer)
    return None


def _take_unix_user(account: Account, answer: Answer) -> None:
    for line in answer.text.splitlines():
        name, _, value = line.partition("=")
        if name == "unix_user" and account.state == Account.State.PROVISIONING:
            use_personal_unix_user(
                account=account, unix_user=validate(OwnUnixUser, {name: value.strip()}).unix_user, admin=None
            )


def _postpone(task: SyncTask, obstacle: str) -> None:
    account = task.account
    failures = task.failures + 1
    longest = LONGEST_PAUSE_FOR_LIMITS if task.occasion == SyncTask.Occasion.LIMITS else LONGEST_PAUSE_SECONDS
    due_at = timezone.now() + pause(failures, longest)
    with transaction.atomic():
        SyncTask.objects.filter(pk=task.pk).update(failures=failures, error=obstacle, due_at=due_at)
        if task.occasion in SyncTask.FOR_COMMAND:
            Account.objects.filter(pk=account.pk, state=Account.State.PROVISIONING).update(detail=SETUP_FAILED)
        others_were_told = SyncTask.objects.filter(account__site=account.site_id, failures__gte=failures).count() > 1
        if failures == FAILURES_BEFORE_MAIL and not others_were_told:
            mail_admins(account.site_id, "account_change_stuck", account=account, obstacle=obstacle)
