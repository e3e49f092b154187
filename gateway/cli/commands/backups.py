"""`jobgate backup` and `jobgate restore`. `gateway.backups` can be imported only once Django is set up."""

import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated

import typer
from django.conf import settings
from django.db import Error as DatabaseError

from gateway.backups.archive import BackupError
from gateway.cli.apps import new_app
from gateway.cli.database import prepare

backup_app = new_app()
restore_app = new_app()

PIPE = Path("-")


@backup_app.command()
def backup(target: Annotated[Path, typer.Argument(help="A new file, a folder, or - for standard output.")]) -> None:
    """Save the database and the secret key. The gateway may be serving. SSH keys are not included."""
    prepare(migrating=False)  # a backup before an upgrade must be of the database as it was
    from gateway.backups.create import save_backup, write_backup

    with _explained("No backup was made."):
        if target != PIPE:
            save_backup(
                file := target / f"jobgate-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip" if target.is_dir() else target
            )
            print(file)
        elif sys.stdout.isatty():
            raise BackupError("Standard output is a terminal. Redirect it to a file.")
        else:
            write_backup(sys.stdout.buffer)
            sys.stdout.buffer.flush()


@restore_app.command()
def restore(file: Annotated[Path, typer.Argument(help="A backup, or - for standard input.")]) -> None:
    """Replace the database with a backup, after saving what is there. The gateway may be serving."""
    prepare()
    from gateway.backups import restore

    with _explained("Nothing was changed."), NamedTemporaryFile(dir=settings.HOME) as piped:
        if file == PIPE:
            shutil.copyfileobj(sys.stdin.buffer, piped)
            piped.flush()
        done = restore.restore(Path(piped.name) if file == PIPE else file)
    print(f"Restored the backup of {done.manifest.made_at:%F %T} UTC.")
    print("Its unfinished jobs go on once a worker has compared them with the cluster.")
    if done.manifest.secret_keys[0] != str(settings.SECRET_KEY):
        print("The gateway keeps its secret key, which is not the backup's: sessions and tutors' links from then end.")
    if done.replaced:
        print(f"To undo this: jobgate restore {done.replaced}")
    if done.later_jobs:
        print(f"Jobs that were sent after the backup, and that the gateway no longer knows: {done.later_jobs}")
    if done.later_decisions:
        print("These later decisions are undone. Repeat those that should stand:", *done.later_decisions, sep="\n  ")


@contextmanager
def _explained(consequence: str) -> Iterator[None]:
    try:
        yield
    except BackupError as error:
        sys.exit(f"{error} {consequence}")
    except OSError as error:
        sys.exit(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}. {consequence}")
    except (DatabaseError, sqlite3.Error) as error:
        sys.exit(f"The database failed: {str(error).strip()}. {consequence}")
