"""Making a backup while the gateway serves."""

import os
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import IO

from django.conf import settings
from django.db import connection

from accounts.models import Backup
from core.encryption import known_keys
from gateway.backups.archive import DATABASE, FORMAT, BackupError, Manifest, pack
from gateway.backups.tables import is_newer_than_this_code, snapshot


def write_backup(stream: IO[bytes]) -> None:
    if Backup._meta.db_table not in connection.introspection.table_names():
        raise BackupError("The database is empty. Give the JOBGATE_* variables that the gateway runs with.")
    if is_newer_than_this_code(connection):
        raise BackupError("The database is of a newer jobgate. Use that version, or restore into an empty database.")
    with TemporaryDirectory(dir=settings.HOME, prefix="backup-") as folder:
        snapshot(database := Path(folder, DATABASE))
        row = Backup.objects.create()  # afterwards, so that every job in the snapshot is older
        manifest = Manifest(
            format=FORMAT, version=version("jobgate"), id=row.pk, made_at=row.made_at, secret_keys=known_keys()
        )
        pack(stream, manifest, database)


def save_backup(file: Path) -> None:
    """Write a backup. The file appears whole or not at all, and only its owner can read it."""
    if file.exists():
        raise BackupError(f"{file} is there already. Give a new name, or a folder.")
    if not file.parent.is_dir():
        raise BackupError(f"There is no folder {file.parent}.")
    with TemporaryDirectory(dir=file.parent, prefix=".jobgate-") as folder:
        with NamedTemporaryFile(dir=folder, delete=False) as draft:
            write_backup(draft)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).rename(file)
