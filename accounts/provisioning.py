"""Giving an approved account its Unix account and its workspace."""

import shlex
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.common_folder import readers_of
from accounts.errands import queue_limits, queue_sharing
from accounts.holdings import leasable
from accounts.leases import assign_unix_user, free_service_accounts
from accounts.letters import tell_admins
from accounts.lifecycle import move_account
from accounts.models import Account, Errand, awaits_recheck
from accounts.nudges import nudge
from accounts.other_projects import files_of_other_projects
from accounts.upkeep import run_errands
from sites import links
from sites.models import Site
from sites.remote.errors import SshError
from sites.schedulers.interface import words_of

State = Account.State

RETRY = timedelta(seconds=5)
POOL_IS_EMPTY = "The site's pool has no free service account. An administrator has to add or release one."
NO_POOL = "The site has no pool, and its one Unix account serves another project. An administrator has to provide one."
WAYS_WITHOUT_POOL = """To give it a Unix account, do one of these:

- Get service accounts on the cluster, and run `jobgate site update {site} --pool A,B`.
- On the account's page, choose “Tie to the owner's Unix account”.
- If all of the site's users trust each other, run `jobgate site update {site} --shared-user`. Their projects can \
then read each other's files and secrets."""


def due_accounts() -> QuerySet[Account]:
    return Account.objects.filter(~awaits_recheck(), state=State.PROVISIONING, due_at__lte=timezone.now())


def provision(site: Site) -> None:
    """Every step can be repeated, so two workers at once do no harm."""
    if site.pool:
        run_errands(site)  # a released service account is free once they are done
    due = due_accounts().filter(site=site).order_by("-is_teachers", "created_at")
    for account in due.select_related("site"):
        _assign(account)
    run_errands(site)  # the site's command may have to make the Unix account
    for account in due.filter(due_at__lte=timezone.now()).exclude(unix_user="").select_related("site"):
        if _awaits_command(account):
            _wait(account, account.detail)
            continue
        try:
            _make_workspace(account, site)
        except SshError as error:
            _wait(account, f"The workspace cannot be made yet. {error}")
    run_errands(site)


def _awaits_command(account: Account) -> bool:
    return account.errands.filter(occasion=Errand.Occasion.APPROVED).exists()


def _assign(account: Account) -> None:
    try:
        if assign_unix_user(account, among=[]) or assign_unix_user(account, among=leasable(account.site)):
            return
    except SshError as error:
        _wait(account, f"The workspace cannot be made yet. {error}")
        return
    site = account.site
    if free_service_accounts(site):  # another worker was quicker
        _wait(account, Account.BEING_MADE)
    elif site.pool:
        _wait_for_admins(account, POOL_IS_EMPTY, f"The pool of {site} is empty", path="accounts/lease/")
    elif _awaits_command(account):  # it may name the owner's own Unix account
        _wait(account, account.detail)
    else:
        _wait_for_admins(
            account, NO_POOL, f"An account on {site} needs a Unix account", WAYS_WITHOUT_POOL.format(site=site)
        )


def _wait(account: Account, obstacle: str) -> None:
    row = Account.objects.filter(pk=account.pk, state=State.PROVISIONING)
    row.update(detail=obstacle, due_at=timezone.now() + RETRY)


def _wait_for_admins(account: Account, obstacle: str, subject: str, advice: str = "", path: str = "") -> None:
    """Wait, and tell the administrators unless an account of the site already waits for the same thing."""
    with transaction.atomic():
        if not account.site.account_set.filter(state=State.PROVISIONING, detail=obstacle).exists():
            text = f"{obstacle} The account of {account.owner} waits, and so may further ones.\n\n{advice}"
            tell_admins(account.site_id, subject, text, path or f"accounts/account/{account.pk}/change/")
        _wait(account, obstacle)


def _make_workspace(account: Account, site: Site) -> None:
    """Make the account's folders and activate it, or let it wait."""
    if account.course and not account.common_folder:
        _wait(account, "It waits for the teacher's account.")
        return
    if obstacle := files_of_other_projects(site, account):
        advice = f"Remove that folder if its project has ended. Otherwise {account.unix_user} cannot serve this one."
        _wait_for_admins(account, obstacle, f"A Unix account on {site} holds another project's files", advice)
        return
    answer = links.run(site, account.unix_user, {"make": _workspace_command(account, site)})["make"]
    if answer.status != 0 or not answer.text.startswith("/") or not answer.text.isprintable():
        _wait(account, f"The workspace cannot be made: {words_of(answer)}")
        return
    with transaction.atomic():
        account.leases.filter(unix_user=account.unix_user, released_at=None).update(folder=answer.text)
        queue_limits(account)
        if account.course and readers_of(account.course) - set(account.course.common_readers):
            queue_sharing(account)
    run_errands(site)  # so that the first job finds its limits set, and the course's folder open
    now = timezone.now()
    disk = {"disk_used_mib": 0, "disk_measured_at": now, "disk_due_at": now + timedelta(days=1)}
    fields = {"folder": answer.text, **disk}
    if move_account(account, [State.PROVISIONING], State.ACTIVE, fields=fields, unix_user=account.unix_user):
        nudge("dispatch", site.pk)


def _workspace_command(account: Account, site: Site) -> str:
    # The root is left unquoted for its `~` and `$USER`. A profile can hold no other special character there.
    steps = [f"folder={site.profile.workspace_root}/{account.pk}", "umask 077", 'mkdir -p "$folder"/{workspace,jobs}']
    steps.append('cd "$folder"')
    if account.is_teachers:
        steps += ["mkdir -p common", "ln -sfn ../common workspace/common"]
    elif account.common_folder:
        steps.append(f"ln -sfn {shlex.quote(account.common_folder)} workspace/common")
    return " && ".join([*steps, 'printf %s "$PWD"'])
