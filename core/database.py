"""Using the database without making other requests wait."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model
from django.db.transaction import atomic

T = TypeVar("T")

PAGE_SIZE = 100


def pages(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + PAGE_SIZE] for start in range(0, len(items), PAGE_SIZE))


@contextmanager
def short_transaction() -> Iterator[None]:
    """Run one transaction of a series, then pause for as long as it took.

    Other requests need the interpreter meanwhile, and SQLite's one write lock, for which they can only poll.
    """
    with atomic():
        began = time.monotonic()
        yield
    if not connection.in_atomic_block:
        time.sleep(time.monotonic() - began)


def update_each(model: type[Model], names: Sequence[str], rows: Sequence[Mapping[str, object]]) -> None:
    """Update many rows with different values in one batch. Each row has `pk` and all of the names."""
    if not rows:
        return
    database = connections[DEFAULT_DB_ALIAS]
    fields: dict[str, Any] = {name: model._meta.get_field(name) for name in names} | {"pk": model._meta.pk}
    *settings, which = (f"{database.ops.quote_name(field.column)} = %s" for field in fields.values())
    values = [[field.get_db_prep_save(row[name], database) for name, field in fields.items()] for row in rows]
    with database.cursor() as cursor:
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {', '.join(settings)} WHERE {which}", values)


def load_related(rows: Sequence[Model], name: str) -> None:
    """Load what a foreign key of each row points to, each object once.

    On SQLite, Django's own prefetching joins the keys with OR, which fails from 1,000 of them.
    """
    if not rows:
        return
    field: Any = rows[0]._meta.get_field(name)
    rows = [row for row in rows if not field.is_cached(row)]
    related = field.related_model.objects.in_bulk({getattr(row, field.attname) for row in rows})
    for row in rows:
        setattr(row, name, related[getattr(row, field.attname)])


def release_database() -> None:
    """Give this thread's database connection back, so that a hung site cannot use up the pool."""
    if not connection.in_atomic_block:
        connection.close()
