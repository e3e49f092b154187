"""Rolling ended jobs up into totals, so that no sum has to read an account's whole history.

A job is either marked and in the totals, or in neither. A reader adds the unmarked rest in the same statement.
"""

from datetime import date, timedelta
from itertools import pairwise
from typing import Any

from django.db import connection, transaction
from django.db.models import Count, FloatField, Func, IntegerField, Max, Model, Q, QuerySet, Sum, TextField, Value
from django.db.models.functions import Cast, Coalesce, Floor

from jobs.models import DayTotal, Job, SizeTotal, UserTotal
from jobs.states import OPEN

AT_ONCE = 2000
EPOCH = date(1970, 1, 1)
SPANS = (1, 8, 64)  # in days: a period of a year is then at most 20 rows for each shape


def not_rolled_up() -> QuerySet[Job]:
    return Job.objects.filter(is_rolled_up=False)


def roll_up() -> None:
    """Add one batch of ended jobs to the totals. Two workers take different jobs."""
    ended = not_rolled_up().exclude(state__in=OPEN).exclude(ended_at=None)
    if not ended.exists():
        return
    with transaction.atomic():
        taken = ended.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True)[:AT_ONCE]
        if keys := list(taken):
            add_to_totals(jobs := Job.objects.filter(pk__in=keys))
            jobs.update(is_rolled_up=True)


def remove_from_totals(job: Job) -> None:
    """Call it in the transaction that changes an ended job's outcome. The job's wait must stay as it is."""
    row = Job.objects.filter(pk=job.pk)
    if row.select_for_update(no_key=True).values_list("is_rolled_up", flat=True).get():
        add_to_totals(row, sign="-")
        row.update(is_rolled_up=False)


def add_to_totals(jobs: QuerySet[Job], sign: str = "+") -> None:
    sums = {"count": Count("*"), "used": Sum("gpu_seconds")}
    _add(UserTotal, jobs.values("account", "owner", "state").annotate(**sums), sign)
    _add(DayTotal, jobs.values("account", day=day_of("ended_at")).annotate(**sums), sign)
    for span in SPANS:
        _add(SizeTotal, by_job_size(jobs, span=Value(span), day=day_of("created_at", span)), sign)


def _add(model: type[Model], groups: QuerySet[Any, Any], sign: str) -> None:
    """Add to the totals in SQL, since the ORM's upsert can only overwrite. Rows go in key order, to avoid deadlocks."""
    quote = connection.ops.quote_name
    table = model._meta.db_table
    columns = {field.name: quote(str(field.column)) for field in model._meta.concrete_fields if not field.primary_key}
    keys = model._meta.constraints[0].fields  # type: ignore[attr-defined]
    greatest = "max" if connection.vendor == "sqlite" else "greatest"
    changes = (
        f"{column} = {greatest}({table}.{column}, excluded.{column})"
        if name == "longest"
        else f"{column} = {table}.{column} {sign} excluded.{column}"
        for name, column in columns.items()
        if name not in keys
    )
    select, parameters = groups.values(*columns).order_by(*keys).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(columns.values())}) {select} "
            f"ON CONFLICT ({', '.join(columns[key] for key in keys)}) DO UPDATE SET {', '.join(changes)}",
            parameters,
        )


def by_job_size(jobs: QuerySet[Job], **more: Any) -> QuerySet[Any, Any]:
    """Group jobs into the columns of `SizeTotal`."""
    shapes = jobs.values(
        "account",
        gpus=_Placed("gpus", IntegerField()),
        model=Coalesce(_Placed("gpu_model", TextField()), Value(""), output_field=TextField()),
        memory=Coalesce(_Placed("memory_mib", IntegerField()), 0),
        **more,
    )
    wait = _Seconds("started_at") - _Seconds("created_at")
    return shapes.annotate(
        count=Count("*"),
        used=Sum("gpu_seconds", filter=Q(ended_at__isnull=False), default=0),
        measured=Sum("measured_gpu_seconds"),
        idle=Sum("idle_gpu_seconds"),
        started=Count("started_at"),
        waited=Sum(wait, default=0),
        longest=Max(wait, default=0),
    )


def size_totals_since(first: date) -> QuerySet[SizeTotal]:
    """Return the totals that cover all days from `first`: short spans until a longer one begins."""
    day = (first - EPOCH).days
    spans = Q()
    for span, longer in pairwise(SPANS):
        end = day + -day % longer
        spans |= Q(span=span, day__gte=day, day__lt=end)
        day = end
    return SizeTotal.objects.filter(spans | Q(span=SPANS[-1], day__gte=day))


def day_of(field: str, span: int = 1) -> Any:
    """Build an expression for the days since the epoch, in UTC, rounded down to a whole span."""
    return Cast(Floor(_Seconds(field) / (span * 86400)), IntegerField()) * span


def date_of(day: int) -> date:
    return EPOCH + timedelta(days=day)


class _Placed(Func):
    """A key of `Job.placement`. Django's own lookup parses the JSON three times on SQLite, and makes null a text."""

    def __init__(self, key: str, kind: Any) -> None:
        super().__init__("placement", output_field=kind, key=key)

    def as_sqlite(self, compiler: Any, connection: Any, **_options: Any) -> Any:
        return self.as_sql(compiler, connection, template="json_extract(%(expressions)s, '$.%(key)s')")

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        kind = self.output_field.db_type(connection)
        return self.as_sql(compiler, connection, template=f"(%(expressions)s ->> '%(key)s')::{kind}")


class _Seconds(Func):
    """Since the epoch. On SQLite, Django subtracts times by a call into Python for each row."""

    template = "date_part('epoch', %(expressions)s)"
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **_options: Any) -> Any:
        return self.as_sql(compiler, connection, template="((julianday(%(expressions)s) - 2440587.5) * 86400)")
