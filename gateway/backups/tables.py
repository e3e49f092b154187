"""Moving all rows between the gateway's database and an SQLite file."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from django.apps.registry import Apps
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from gateway.backups.archive import BackupError

ROWS_AT_ONCE = 200  # a row may hold a script of 1 MiB
LOCK_TRIES = 60


@contextmanager
def opened(file: Path) -> Iterator[BaseDatabaseWrapper]:
    """Open the file as a database whose `alias` the ORM takes."""
    options = {"init_command": "PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF"}  # it is only a draft
    given = {"ENGINE": "django.db.backends.sqlite3", "NAME": file, "OPTIONS": options}
    settings = connections.configure_settings({DEFAULT_DB_ALIAS: given})[DEFAULT_DB_ALIAS]
    connections[str(file)] = database = DatabaseWrapper(settings, str(file))
    try:
        yield database
    finally:
        database.close()
        del connections[str(file)]


def is_newer_than_this_code(database: BaseDatabaseWrapper) -> bool:
    loader = MigrationLoader(database)
    return bool(set(loader.applied_migrations) - set(loader.disk_migrations) - _replaced(loader))


def _replaced(loader: MigrationLoader) -> set[tuple[str, str]]:
    return {key for migration in loader.disk_migrations.values() for key in migration.replaces}


def snapshot(file: Path) -> None:
    """Copy the database as it is at one moment, in the shape that it has. Writers do not have to wait."""
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(connection.settings_dict["NAME"])) as live, closing(sqlite3.connect(file)) as copy:
            live.backup(copy)
        return
    loader = MigrationLoader(connection)
    shape = loader.project_state([key for key in loader.applied_migrations if key in loader.graph.nodes]).apps
    is_locked = connection.in_atomic_block
    with opened(file) as copy:
        with copy.schema_editor() as editor:
            for model in shape.get_models():
                if not model._meta.proxy:
                    editor.create_model(model)
        for app, name in loader.applied_migrations:
            MigrationRecorder(copy).record_applied(app, name)
        copy.disable_constraint_checking()  # as in `all_locked`
        with transaction.atomic(), transaction.atomic(copy.alias), connection.cursor() as cursor:
            if not is_locked:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            copy_rows(shape, source=connections[DEFAULT_DB_ALIAS], target=copy)


@contextmanager
def all_locked(shape: Apps) -> Iterator[None]:
    """Open a transaction that locks out all other writers. Readers see the rows as they were until it ends."""
    if connection.vendor == "sqlite":
        # Checking references row by row takes minutes for 20,000 jobs. A draft's are checked beforehand.
        with connection.constraint_checks_disabled(), transaction.atomic():
            yield
        return
    for _ in range(LOCK_TRIES):
        with transaction.atomic():
            if _lock(_tables(shape)):
                yield
                return
    raise BackupError("The database is too busy. Try again, or stop the gateway first.")


def _lock(models: Iterable[type[Model]]) -> bool:
    names = ", ".join(connection.ops.quote_name(model._meta.db_table) for model in models)
    with suppress(OperationalError), transaction.atomic(), connection.cursor() as cursor:
        # It gives way before PostgreSQL would look for a deadlock, and end somebody's request for it.
        cursor.execute("SET LOCAL lock_timeout = '500ms'")
        cursor.execute(f"LOCK {names} IN EXCLUSIVE MODE")
        return True
    return False


def copy_rows(shape: Apps, *, source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Replace the target's rows. Call it in a transaction, as references hold only at its end."""
    quote = target.ops.quote_name
    with target.cursor() as cursor:
        for model in _tables(shape):
            table = quote(model._meta.db_table)
            fields = model._meta.concrete_fields
            columns = ", ".join(quote(str(field.column)) for field in fields)
            blanks = ", ".join(["%s"] * len(fields))
            stored = model._base_manager.using(source.alias).values_list(*(field.attname for field in fields))
            rows = (
                [field.get_db_prep_save(value, target) for field, value in zip(fields, row, strict=True)]
                for row in stored.order_by().iterator(ROWS_AT_ONCE)
            )
            cursor.execute(f"DELETE FROM {table}")
            if target.vendor == "sqlite":
                while some := list(islice(rows, ROWS_AT_ONCE)):
                    cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({blanks})", some)
                continue
            with target.wrap_database_errors, cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as stream:
                for row in rows:
                    stream.write_row(row)
            if key := model._meta.auto_field:
                # Only forwards: a sequence is not rolled back with a restore that fails.
                cursor.execute(
                    "SELECT setval(name, greatest(nextval(name), "
                    f"(SELECT max({quote(str(key.column))}) FROM {table}))) FROM pg_get_serial_sequence(%s, %s) name",
                    [table, key.column],
                )


def _tables(shape: Apps) -> list[type[Model]]:
    return [model for model in shape.get_models(include_auto_created=True) if not model._meta.proxy]
