"""The outcome that pruning leaves in a job's folder, as text and back. Pure functions."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from jobs.states import OPEN, Reason, State, Status, TaskStatus
from sites.schedulers.records import read_timestamp

_FORM = re.compile(r"ended:(completed|failed|cancelled):([a-z_]*):([0-9]{0,3}):([0-9]{10})?:([0-9]{10})?")
_DETAIL = "It ended so before the gateway was restored from a backup. Its folder on the cluster says no more."
_UNKNOWN_TASK = TaskStatus(State.LOST, "Only the outcome of the whole array is still known.", Reason.NO_TRACE)


def tombstone_text(state: str, reason: str, exit_code: int | None, *times: datetime | None) -> str:
    seconds = (f"{time.timestamp():.0f}" if time else "" for time in times)
    return ":".join(["ended", state, reason, "" if exit_code is None else str(exit_code), *seconds])


def read_tombstone(text: str) -> Status | None:
    """Parse the outcome that pruning left. The job could write there, so anything malformed gives None."""
    if found := _FORM.fullmatch(text):
        state, reason, code, started, ended = found.groups("")
        with suppress(ValueError):
            why = Reason(reason) if reason else None
            exit_code = int(code) if code else None
            return Status(State(state), _DETAIL, why, exit_code, read_timestamp(started), read_timestamp(ended))
    return None


def tasks_under(outcome: Status, tasks: Sequence[int], known: Mapping[int, TaskStatus]) -> dict[int, TaskStatus]:
    is_clear = outcome.state is State.COMPLETED or outcome.started_at is None
    rest = TaskStatus(outcome.state, outcome.detail, outcome.reason) if is_clear else _UNKNOWN_TASK
    return {task: known[task] if task in known and known[task].state not in OPEN else rest for task in tasks}
