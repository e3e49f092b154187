"""What `accounts` needs to know of jobs. The app `jobs` lies above this one, and supplies it at start-up."""

from typing import Protocol

from django.db.models import QuerySet

from accounts.models import Account


class JobSource(Protocol):
    def has_jobs(self, account: Account) -> bool: ...

    def with_unfinished_jobs(self, accounts: QuerySet[Account]) -> QuerySet[Account]: ...


_source: JobSource


def set_job_source(source: JobSource) -> None:
    global _source
    _source = source


def job_source() -> JobSource:
    return _source
