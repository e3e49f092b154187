"""Getting Django and the database ready, for any command."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

MIGRATION_LOCK = 0x6A6F6267  # any number, as long as all processes use the same

settings_module = "gateway.settings"  # the demo puts its own here, which the environment cannot


def start_django() -> None:
    os.umask(0o077)
    os.environ["DJANGO_SETTINGS_MODULE"] = settings_module
    django.setup()


def migrate() -> None:
    """Bring the database up to date. Processes that start together take turns."""
    with _alone():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        if str(settings.OLD_SECRET_KEYS) and not settings.KEY_IS_IN_FILE:  # such a key is replaced by a restart
            from accounts.auth.passwords import reencrypt_credentials  # models load only once Django has started

            reencrypt_credentials()


@contextmanager
def _alone() -> Iterator[None]:
    with (settings.HOME / "migrate.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            yield
        finally:
            # This ends the lock, and leaves no connection for a forked child to inherit.
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]
