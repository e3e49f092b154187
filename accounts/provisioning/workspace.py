"""Giving an approved account its Unix account and its workspace."""

import shlex
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.grants.lifecycle import transition_account
from accounts.mail.messages import mail_admins
from accounts.models import Account, SyncTask, awaits_restore_check
from accounts.provisioning.after_restore import leasable
from accounts.provisioning.cluster_sync import run_sync_tasks
from accounts.provisioning.course_folder import readers_of
from accounts.provisioning.other_projects import files_of_other_projects
from accounts.provisioning.sync_queue import due_sync_tasks, queue_limits, queue_sharing
from accounts.provisioning.unix_users import assign_unix_user, free_service_accounts
from core.prepared_queries import current_time, fetch
from core.tasks import enqueue
from sites import connections
from sites.models import Site
from sites.schedulers.records import output_of
from sites.ssh.errors import SshError

State = Account.State

RETRY = timedelta(seconds=5)
POOL_IS_EMPTY = "The site's pool has no free service account. An administrator has to add or release one."
NO_POOL = "The site has no pool, and its one Unix account serves another project. An administrator has to provide one."


def due_accounts() -> QuerySet[Account]:
    return Account.objects.filter(~awaits_restore_check(), state=State.PROVISIONING, due_at__lte=current_time())


def sites_to_provision() -> set[tuple[int]]:
    return set(fetch(_sites_with_due_work))


def _sites_with_due_work() -> QuerySet[Account, tuple[int]]:
    return due_accounts().order_by().values_list("site").union(due_sync_tasks().order_by().values_list("account__site"))


def provision(site: Site) -> None:
    """Lease Unix users and create workspaces for the site's new accounts.

    Every step can be repeated, so two workers at once do no harm.
    """
    if site.pool:
        run_sync_tasks(site)  # a released service account is free once they are done
    due = due_accounts().filter(site=site).order_by("-is_teachers", "created_at")
    for account in due.select_related("site"):
        _assign(account)
    run_sync_tasks(site)  # the site's command may have to make the Unix account
    for account in due.filter(due_at__lte=timezone.now()).exclude(unix_user="").select_related("site"):
        if _awaits_command(account):
            _wait(account, account.detail)
            continue
        try:
            _make_workspace(account, site)
        except SshError as error:
            _wait(account, f"The workspace cannot be made yet. {error}")
    run_sync_tasks(site)


def _awaits_command(account: Account) -> bool:
    return account.sync_tasks.filter(occasion=SyncTask.Occasion.APPROVED).exists()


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
        _wait_for_admins(account, POOL_IS_EMPTY, "pool_is_empty")
    elif _awaits_command(account):  # it may name the owner's own Unix account
        _wait(account, account.detail)
    else:
        _wait_for_admins(account, NO_POOL, "unix_user_needed")


def _wait(account: Account, obstacle: str) -> None:
    row = Account.objects.filter(pk=account.pk, state=State.PROVISIONING)
    row.update(detail=obstacle, due_at=timezone.now() + RETRY)


def _wait_for_admins(account: Account, obstacle: str, template: str) -> None:
    """Wait, and tell the administrators unless an account of the site already waits for the same thing."""
    with transaction.atomic():
        if not account.site.account_set.filter(state=State.PROVISIONING, detail=obstacle).exists():
            mail_admins(account.site_id, template, account=account, obstacle=obstacle)
        _wait(account, obstacle)


def _make_workspace(account: Account, site: Site) -> None:
    """Make the account's folders and activate it, or let it wait."""
    if account.course and not account.common_folder:
        _wait(account, "It waits for the teacher's account.")
        return
    if obstacle := files_of_other_projects(site, account):
        _wait_for_admins(account, obstacle, "files_of_another_project")
        return
    answer = connections.run(site, account.unix_user, {"make": _workspace_command(account, site)})["make"]
    if answer.status != 0 or not answer.text.startswith("/") or not answer.text.isprintable():
        _wait(account, f"The workspace cannot be made: {output_of(answer)}")
        return
    with transaction.atomic():
        account.leases.filter(unix_user=account.unix_user, released_at=None).update(folder=answer.text)
        queue_limits(account)
        if account.course and readers_of(account.course) - set(account.course.common_readers):
            queue_sharing(account)
    run_sync_tasks(site)  # so that the first job finds its limits set, and the course's folder open
    now = timezone.now()
    disk = {"disk_used_mib": 0, "disk_measured_at": now} if site.profile.disk.measure else {}
    fields = {"folder": answer.text, "disk_due_at": now + timedelta(days=1), **disk}
    if transition_account(account, [State.PROVISIONING], State.ACTIVE, fields=fields, unix_user=account.unix_user):
        enqueue("sweep")


def _workspace_command(account: Account, site: Site) -> str:
    # The root is left unquoted for its `~` and `$USER`. A profile can hold no other special character there.
    commands = [
        f"folder={site.profile.workspace_root}/{account.pk}",
        "umask 077",
        'mkdir -p "$folder"/{workspace,jobs}',
    ]
    commands.append('cd "$folder"')
    if account.is_teachers:
        commands += ["mkdir -p common", "ln -sfn ../common workspace/common"]
    elif account.common_folder:
        commands.append(f"ln -sfn {shlex.quote(account.common_folder)} workspace/common")
    return " && ".join([*commands, 'printf %s "$PWD"'])
