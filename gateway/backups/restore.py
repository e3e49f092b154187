"""Restoring a backup while the gateway serves. One transaction replaces all rows, or none."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

from django.apps import apps
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from accounts.auth.passwords import reencrypt_credentials
from accounts.models import Account, Event, RestoreCheck, User
from core.encryption import known_keys
from gateway import home
from gateway.backups.archive import DATABASE, BackupError, Manifest, too_new, unpack
from gateway.backups.carry_over import carry_jobs, carry_the_rest
from gateway.backups.create import save_backup
from gateway.backups.tables import all_locked, copy_rows, is_newer_than_this_code, opened
from jobs.models import Job, Payload
from jobs.retention.after_restore import IN_DOUBT, record_lost
from jobs.secrets import reencrypt_secrets
from jobs.states import IN_GATEWAY, OPEN, Reason, State
from sites.models import Site


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    replaced: Path | None  # a backup of what was there
    later_jobs: int
    later_decisions: list[str]


def restore(file: Path) -> Restored:
    with TemporaryDirectory(dir=settings.HOME, prefix="restore-") as folder:
        manifest = unpack(file, database := Path(folder, DATABASE))
        with opened(database) as draft:
            _bring_up_to_date(draft, manifest)
            with all_locked(apps):
                return _replace(draft, manifest)


def _bring_up_to_date(draft: BaseDatabaseWrapper, manifest: Manifest) -> None:
    try:
        if Job._meta.db_table not in draft.introspection.table_names():
            raise BackupError("The backup holds no database of jobgate.")
        if is_newer_than_this_code(draft):
            raise too_new(manifest)
        executor = MigrationExecutor(draft)
        executor.migrate(executor.loader.graph.leaf_nodes())
        draft.check_constraints()
    except DatabaseError as error:
        raise BackupError(f"The backup's database is damaged: {error}.") from error


def _replace(draft: BaseDatabaseWrapper, manifest: Manifest) -> Restored:
    replaced = None
    if User.objects.exists() or Site.objects.exists():
        save_backup(replaced := settings.HOME / f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}.zip")
    later = {"created_at__gt": manifest.made_at}
    restored = Restored(manifest, replaced, Job.objects.filter(**later).count(), _decisions(**later))
    with transaction.atomic(draft.alias):
        known = carry_jobs(draft.alias)
        carry_the_rest(draft.alias, manifest)
    copy_rows(apps, source=draft, target=connections[DEFAULT_DB_ALIAS])
    _doubt(known)
    if settings.KEY_IS_IN_FILE and not replaced:
        home.put_keys_first(settings.HOME, manifest.secret_keys)
    elif not set(manifest.secret_keys) <= set(known_keys()):
        # A gateway in use keeps its key: the backup's may have been replaced for a reason.
        for pk, sealed in Payload.objects.exclude(secrets={}).values_list("pk", "secrets"):
            Payload.objects.filter(pk=pk).update(secrets=reencrypt_secrets(sealed, manifest.secret_keys))
    reencrypt_credentials(manifest.secret_keys)
    return restored


def _decisions(**when: object) -> list[str]:
    events = Event.objects.filter(kind__regex=r"^(user|account|account_request)\.", **when).order_by("pk")
    return [
        f"{time:%F %T} {kind} {owner} ({subject})"
        for time, kind, owner, subject in events.values_list("created_at", "kind", "owner__email", "subject")
    ]


def _doubt(known: set[UUID]) -> None:
    """Let nothing be sent before `jobs.retention.after_restore` has asked the cluster."""
    logins = Account.objects.exclude(unix_user="").values_list("site", "unix_user").distinct()
    RestoreCheck.objects.all().delete()
    RestoreCheck.objects.bulk_create(RestoreCheck(site_id=site, unix_user=user) for site, user in logins)
    for job in Job.objects.filter(state__in=OPEN, account__folder=""):
        if job.pk not in known or job.state not in IN_GATEWAY:
            record_lost(job, "its account had no folder yet in which to look")
    for pk in set(Job.objects.filter(state=State.ACCEPTED).values_list("pk", flat=True)) - known:
        Job.objects.filter(pk=pk).update(**IN_DOUBT)
    # The jobs that parked ones wait for may have ended since the backup.
    Job.objects.filter(state=State.ACCEPTED).exclude(parked_for=Reason.CANCELLED).update(parked_for="")
