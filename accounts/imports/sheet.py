"""The accounts' spreadsheet: its columns, and reading and writing its rows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import Annotated

from django.db.models import Prefetch, QuerySet
from pydantic import BeforeValidator, Field

from accounts.imports.cells import read_date, read_job_classes, read_people, write_job_classes
from accounts.models import Account, Membership
from accounts.schemas import MAX_STUDENTS, JobClasses
from accounts.users.addresses import Address
from core.codes import InputCode
from core.errors import Malformed, Problem
from core.local_time import local_time
from core.spreadsheets import Row, csv_text, tables_in
from core.validation import Name, StrictModel, nearest, quote_value, validate
from sites.registry import UnixName
from sites.specs.grant import SchedulerName

MAX_ROWS = 10_000
MAX_ROWS_ABOVE_HEADINGS = 20
TERMS = ("scheduler_account", "qos", "max_gpus_in_use", "max_running_jobs", "gpu_hours")


class AccountRow(StrictModel):
    """One account. Its fields are the columns."""

    owner: Address
    name: Name | None = None
    institute: Name | None = None
    project: Name
    tutor: Address | None = None
    members: Annotated[list[Address], Field(max_length=MAX_STUDENTS), BeforeValidator(read_people)] = []
    unix_user: UnixName | None = None
    job_classes: Annotated[JobClasses, BeforeValidator(read_job_classes)]
    end_date: Annotated[date, BeforeValidator(read_date)]
    scheduler_account: SchedulerName | None = None
    qos: SchedulerName | None = None
    max_gpus_in_use: int | None = Field(None, ge=0)
    max_running_jobs: int | None = Field(None, ge=1)
    gpu_hours: int | None = Field(None, ge=0)


COLUMNS = list(AccountRow.model_fields)
_REQUIRED = [name for name, field in AccountRow.model_fields.items() if field.is_required()]
_OTHER_HEADINGS = {
    "owner": "email mail emailaddress mailaddress owneremail",
    "name": "fullname ownername",
    "institute": "department",
    "tutor": "tutoremail supervisor",
    "unix_user": "unixaccount username login",
    "job_classes": "jobclass",
    "end_date": "end expires",
}
_HEADINGS = {name.replace("_", ""): name for name in COLUMNS}
_HEADINGS |= {other: name for name, others in _OTHER_HEADINGS.items() for other in others.split()}


@dataclass(frozen=True)
class Sheet:
    rows: dict[int, AccountRow]  # those that can be read, by number
    problems: list[Problem]  # `line` is the row's number
    ignored_columns: list[str]


def read_sheet(data: bytes) -> Sheet:
    found = [(headings, table) for table in tables_in(data) if (headings := _find_headings(table))]
    if not found:
        fix = f"Put a row with these headings above the accounts: {', '.join(COLUMNS)}."
        raise _refusal("No row has the headings `owner` and `project`.", fix)
    if len(found) > 1:
        raise _refusal("Several sheets list accounts.", "Hide the others, or import each sheet as a file of its own.")
    headings, table = found[0]
    columns = _columns(headings)
    lines = [row for row in islice(table, MAX_ROWS + 1) if row[1] != headings]
    if next(table, None) or len(lines) > MAX_ROWS:
        raise _refusal(f"The file has more than {MAX_ROWS:,} rows.", "Split it.")
    if not lines:
        raise _refusal("The file lists no account.", "Add a row for each, below the headings.")
    sheet = Sheet({}, [], [text for text, name in zip(headings, columns, strict=True) if text and not name])
    for number, cells in lines:
        try:
            sheet.rows[number] = _read_row(columns, cells)
        except Malformed as malformed:
            sheet.problems.extend(replace(problem, line=number) for problem in malformed.problems)
    return sheet


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading[:100].lower())


def _find_headings(table: Iterator[Row]) -> list[str] | None:
    for _, cells in islice(table, MAX_ROWS_ABOVE_HEADINGS):
        if {"owner", "project"} <= {_HEADINGS.get(_key(cell)) for cell in cells}:
            return cells
    return None


def _columns(headings: list[str]) -> list[str | None]:
    columns = [_HEADINGS.get(_key(heading)) for heading in headings]
    for name in COLUMNS:
        if len(same := [text for text, column in zip(headings, columns, strict=True) if column == name]) > 1:
            raise _refusal(f"Both {quote_value(same[0])} and {quote_value(same[1])} are `{name}`.", "Rename one.")
    absent = [name for name in COLUMNS if name not in columns]
    for heading, column in zip(headings, columns, strict=True):
        if not column and (meant := nearest(heading, absent, cutoff=0.8)):
            raise _refusal(f"There is no column {quote_value(heading)}.", f"Call it `{meant}`, or delete it.")
    if missing := [name for name in _REQUIRED if name in absent]:
        raise _refusal(f"The file has no column `{missing[0]}`.", f"It needs {', '.join(_REQUIRED)}.")
    return columns


def _read_row(columns: list[str | None], cells: list[str]) -> AccountRow:
    if any(cells[len(columns) :]):
        fix = "Put quotes around a cell that holds the delimiter."
        raise Malformed(Problem(InputCode.INVALID_VALUE, "The row has more cells than there are headings.", fix))
    given = {name: cell for name, cell in zip(columns, cells, strict=False) if name and cell not in ("", "-")}
    for name in given.keys() & {"name", "institute", "project"}:
        given[name] = " ".join(given[name].split())
    return validate(AccountRow, given)


def _refusal(detail: str, fix: str) -> Malformed:
    return Malformed(Problem(InputCode.INVALID_VALUE, detail, fix, "file"))


def write_sheet(rows: Iterable[Mapping[str, object]]) -> str:
    return csv_text([COLUMNS, *([row.get(name) for name in COLUMNS] for row in rows)])


def with_people(accounts: QuerySet[Account]) -> QuerySet[Account]:
    members = Prefetch("memberships", Membership.objects.select_related("user"))
    return accounts.select_related("owner").prefetch_related(members)


def export_accounts(accounts: QuerySet[Account]) -> str:
    """Write the accounts that are not closed. A service account is left out, since a gateway leases its own."""
    accounts = accounts.exclude(state=Account.State.CLOSED).order_by("owner__email", "project", "created_at")
    return write_sheet(map(_cells_of, with_people(accounts)))


def last_day(account: Account) -> date:
    return local_time(account.expires_at).date()


def _cells_of(account: Account) -> dict[str, object]:
    return {
        "owner": account.owner.email,
        "name": account.owner.name,
        "institute": account.owner.institute,
        "project": account.project,
        "tutor": account.tutor_email,
        "members": " ".join(sorted(each.user.email for each in account.memberships.all())),
        "unix_user": account.unix_user if account.is_personal else "",
        "job_classes": write_job_classes(account.grant.job_classes),
        "end_date": last_day(account),
        **{name: account.grant_json.get(name) for name in TERMS},
    }
