"""Telling the cluster of an account's changes: the site's own command, the scheduler's limits, a course's ACLs."""

import json
import shlex
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.common_folder import share_common_folder
from accounts.errands import due_errands
from accounts.leases import OwnUnixUser, tie
from accounts.letters import tell_admins
from accounts.models import Account, Errand
from accounts.scheduler_limits import mirror_limits
from sites import links
from sites.models import Site
from sites.problems import Refusal
from sites.remote.connection import DEADLINE_SECONDS
from sites.remote.errors import SshError, details_of
from sites.remote.framing import Answer
from sites.schedulers.interface import words_of
from sites.validation import validate

LEASE = timedelta(seconds=2 * DEADLINE_SECONDS + 2)
COMMAND_SECONDS = DEADLINE_SECONDS - 3
FAILURES_BEFORE_MAIL = 3
SETUP_FAILED = "Setting it up on the cluster failed, and is tried again. The site's administrators can see why."
LONGEST_PAUSE_SECONDS = 600
LONGEST_PAUSE_FOR_LIMITS = 60  # a resumed account can run no job meanwhile

# These bring the cluster to the account's present state, so one run serves all errands of its kind that wait.
_UPDATES = {Errand.Occasion.LIMITS.value: mirror_limits, Errand.Occasion.SHARING.value: share_common_folder}


def run_errands(site: Site) -> None:
    while errand := due_errands().filter(account__site=site).select_related("account__owner").first():
        if not Errand.objects.filter(pk=errand.pk, due_at=errand.due_at).update(due_at=timezone.now() + LEASE):
            continue
        update, served = _UPDATES.get(errand.occasion), [errand.pk]
        if update:
            served = list(errand.account.errands.filter(occasion=errand.occasion).values_list("pk", flat=True))
            errand.account.refresh_from_db()
        try:
            obstacle = update(site, errand.account) if update else _run_command(site, errand)
        except (SshError, Refusal) as error:
            obstacle = details_of(error)
        if obstacle:
            _postpone(errand, obstacle)
        else:
            Errand.objects.filter(pk__in=served).delete()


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


def _run_command(site: Site, errand: Errand) -> str | None:
    if not (command := site.profile.accounts.command):
        return None
    facts = shlex.quote(json.dumps(as_json(errand.account, errand.occasion)))
    step = f"printf '%s\\n' {facts} | timeout {COMMAND_SECONDS} bash -c {shlex.quote(command)}"
    answer = links.run(site, site.user, {"command": step})["command"]
    if answer.status != 0:
        return f"The site's command failed with status {answer.status}: {words_of(answer)}"
    if errand.occasion == Errand.Occasion.APPROVED and not errand.account.is_personal:
        _take_unix_user(errand.account, answer)
    return None


def _take_unix_user(account: Account, answer: Answer) -> None:
    for line in answer.text.splitlines():
        name, _, value = line.partition("=")
        if name == "unix_user" and account.state == Account.State.PROVISIONING:
            tie(account=account, unix_user=validate(OwnUnixUser, {name: value.strip()}).unix_user, admin=None)


def _postpone(errand: Errand, obstacle: str) -> None:
    account, failures = errand.account, errand.failures + 1
    longest = LONGEST_PAUSE_FOR_LIMITS if errand.occasion == Errand.Occasion.LIMITS else LONGEST_PAUSE_SECONDS
    due_at = timezone.now() + links.pause(failures, longest)
    with transaction.atomic():
        Errand.objects.filter(pk=errand.pk).update(failures=failures, error=obstacle, due_at=due_at)
        if errand.occasion in Errand.FOR_COMMAND:
            Account.objects.filter(pk=account.pk, state=Account.State.PROVISIONING).update(detail=SETUP_FAILED)
        others_were_told = Errand.objects.filter(account__site=account.site_id, failures__gte=failures).count() > 1
        if failures == FAILURES_BEFORE_MAIL and not others_were_told:
            text = f"The cluster has not yet followed a change of “{account.project}”. It is tried again. {obstacle}"
            path = f"accounts/account/{account.pk}/change/"
            tell_admins(account.site_id, f"An account's change is stuck on {account.site}", text, path)
