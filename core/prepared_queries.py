"""Running a frequent query without building its SQL each time, which takes Django longer than the database needs.

The query is written as any other. It is built with placeholder values, which are then found among the statement's
parameters. It is built twice, so that anything else that varies, such as a hidden `timezone.now()`, is an error.
"""

import copy
import secrets
import uuid
from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar, TypeVarTuple

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import DateTimeField, Model, QuerySet, UUIDField
from django.utils import timezone

Row = TypeVar("Row")
Arguments = TypeVarTuple("Arguments")

LONGEST_LIST = 8  # each length is a statement of its own
MOST_STATEMENTS = 500

_FIELDS: dict[type, Any] = {uuid.UUID: UUIDField(), datetime: DateTimeField()}
_placeholder_time: ContextVar[datetime | None] = ContextVar("placeholder_time", default=None)


def current_time() -> datetime:
    """Return `timezone.now()` for a query's conditions. In a prepared query it is the time of each run."""
    return _placeholder_time.get() or timezone.now()


@dataclass(frozen=True)
class _Statement:
    rows: QuerySet[Any, Any]
    compiler: Any
    sql: str
    parameters: list[object]
    places: dict[int, int]  # for each parameter that varies, the index of its value


_statements: dict[Hashable, _Statement] = {}


def fetch(
    query: Callable[[*Arguments], QuerySet[Any, Row]], *arguments: *Arguments, variant: Hashable = None
) -> list[Row]:
    """Return `list(query(*arguments))`.

    Arguments are ids, text, rows that stand for their keys, or lists of these. `query` must be the same function each
    time, and must not branch on them, except by what `variant` holds.
    """
    lengths = tuple(len(each) for each in arguments if isinstance(each, list))
    if not all(0 < length <= LONGEST_LIST for length in lengths):
        return list(query(*arguments))
    key = query, lengths, variant
    if not (statement := _statements.get(key)):
        if len(_statements) >= MOST_STATEMENTS:
            _statements.clear()
        statement = _statements[key] = _prepare(query, arguments)
    values = _database_values(timezone.now(), arguments)
    parameters = statement.parameters.copy()
    for place, index in statement.places.items():
        parameters[place] = values[index]
    compiler = copy.copy(statement.compiler)
    compiler.connection = connections[DEFAULT_DB_ALIAS]
    compiler.as_sql = lambda: (statement.sql, parameters)
    rows = statement.rows.all()
    rows.query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]
    return list(rows)


def _prepare(query: Callable[..., QuerySet[Any, Any]], arguments: Sequence[object]) -> _Statement:
    first, second = (_compile(query, arguments) for _ in range(2))
    # By their text, since the driver's wrappers for JSON are never equal.
    if (first.sql, repr(first.parameters), first.places) != (second.sql, repr(second.parameters), second.places):
        raise ValueError(f"{query} depends on more than its arguments and `current_time`, or computes with them.")
    return first


def _compile(query: Callable[..., QuerySet[Any, Any]], arguments: Sequence[object]) -> _Statement:
    placeholders = [_placeholder_for(each) for each in arguments]
    time = datetime(3000, 1, 1, tzinfo=UTC) + timedelta(microseconds=secrets.randbits(50))
    before = _placeholder_time.set(time)
    try:
        rows = query(*placeholders)
    finally:
        _placeholder_time.reset(before)
    compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
    sql, parameters = compiler.as_sql()
    values = _database_values(time, placeholders)
    places = {place: values.index(each) for place, each in enumerate(parameters) if each in values}
    fixed = [None if place in places else each for place, each in enumerate(parameters)]
    return _Statement(rows, compiler, sql, fixed, places)


def _placeholder_for(value: object) -> object:
    if isinstance(value, list):
        return [_placeholder_for(each) for each in value]
    if isinstance(value, Model):
        row = copy.copy(value)
        row.pk = _placeholder_for(value.pk)
        return row
    if isinstance(value, int):
        return (1 << 30) + secrets.randbits(30)
    return uuid.uuid4() if isinstance(value, uuid.UUID) else secrets.token_hex()


def _database_values(time: datetime, arguments: Sequence[object]) -> list[object]:
    database = connections[DEFAULT_DB_ALIAS]
    flat = [each for argument in arguments for each in (argument if isinstance(argument, list) else [argument])]
    values = [time, *(each.pk if isinstance(each, Model) else each for each in flat)]
    return [field.get_db_prep_value(each, database) if (field := _FIELDS.get(type(each))) else each for each in values]
