"""What a check reports."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    check: str
    detail: str
    fix: str = ""


def passed(check: str, detail: str) -> Finding:
    return Finding(Outcome.OK, check, detail)


def warning(check: str, detail: str, fix: str) -> Finding:
    return Finding(Outcome.WARNING, check, detail, fix)


def failed(check: str, detail: str, fix: str) -> Finding:
    return Finding(Outcome.FAILED, check, detail, fix)
