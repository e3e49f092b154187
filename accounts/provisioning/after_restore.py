"""Whose files a Unix account holds. A restored database does not know of the leases that were given out since."""

import re
import shlex
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.mail.messages import mail_admins
from accounts.models import Account, Backup, RestoreCheck
from accounts.provisioning.unix_users import free_service_accounts
from sites import connections
from sites.models import Site
from sites.ssh.errors import LoginRefused

LOOK_AGAIN = timedelta(minutes=5)

_FOLDER = re.compile(r"^(/.*/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}))$", re.MULTILINE)


@dataclass(frozen=True)
class AccountFolders:
    present: list[Account]
    gone: list[Account]  # those whose folder is no longer there
    unknown_folders: list[str]


def find_account_folders(site: Site, user: str) -> AccountFolders:
    made = list(site.account_set.filter(unix_user=user).exclude(folder="").exclude(state=Account.State.CLOSED))
    commands = {str(account.pk): f"[ -d {shlex.quote(account.folder)}/jobs ]" for account in made}
    # The root is left unquoted for its `~` and `$USER`, as in provisioning.
    commands["all"] = f'for each in {site.profile.workspace_root}/*; do [ ! -O "$each" ] || realpath -s "$each"; done'
    answers = connections.run(site, user, commands)
    known = Account.objects.filter(Q(unix_user=user) | Q(leases__unix_user=user)).values_list("pk", flat=True)
    ids = set(map(str, known))
    return AccountFolders(
        present=[account for account in made if answers[str(account.pk)].status == 0],
        gone=[account for account in made if answers[str(account.pk)].status != 0],
        unknown_folders=[path for path, name in _FOLDER.findall(answers["all"].text) if name not in ids],
    )


def leasable(site: Site) -> list[str]:
    """Return the pool's service accounts that may be leased now. After a restore, this asks the cluster."""
    free = free_service_accounts(site)
    if not Backup.objects.filter(was_restored=True).exists():
        return free
    for user in free:
        try:
            folders = find_account_folders(site, user).unknown_folders
        except LoginRefused:
            if not site.profile.accounts.command:
                raise
            folders = []  # the site's command has yet to make it
        if not folders:
            return [user]
        quarantine(site, user, folders)
    return []


def quarantine(site: Site, user: str, folders: list[str]) -> None:
    with transaction.atomic():
        row, _is_new = RestoreCheck.objects.get_or_create(site=site, unix_user=user)
        rows = RestoreCheck.objects.filter(pk=row.pk)
        rows.update(due_at=timezone.now() + LOOK_AGAIN)
        if rows.filter(is_taken=False).update(is_taken=True):
            mail_admins(site.pk, "unknown_files", site=site, user=user, folders=folders)
