"""`jg results`."""

import csv
import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from jobgate_client.cli import exit_codes
from jobgate_client.cli.lookup import connect, find_job
from jobgate_client.cli.run_script import TASKS_FOLDER
from jobgate_client.cli.screen import printable, say
from jobgate_client.cli.tables import print_json, print_table
from jobgate_client.errors import JobgateError, Refused
from jobgate_client.models import Task
from jobgate_client.projects.outputs import is_copy_of
from jobgate_client.transfers.listing import Remote

MOST_BYTES = 1 << 20
AT_ONCE = 4


def results(given: Namespace) -> int:
    client = connect(given)
    job = find_job(client, given.job)
    request = client.jobs.request(job).request
    if not (request.get("sweep") or (job.task_counts and "{task}" in given.file)):
        raise exit_codes.Misuse("That job is no sweep. For another array, write {task} for its id in the file's name.")
    remote = client.workspace(job.account).remote

    sent_along = remote.file(f"{request.get('workdir') or '.'}/{given.file}") if request.get("sweep") else None

    def read(task: Task) -> dict[str, Any] | None:
        folder = f"{TASKS_FOLDER}/{task.id}/" if request.get("sweep") else ""
        path = f"{request.get('workdir') or '.'}/{folder}{given.file.replace('{task}', str(task.id))}"
        try:
            if sent_along and (entry := remote.file(path)) and is_copy_of(entry, sent_along):
                raise ValueError("its file was only sent along")
            return _values_in(remote, path)
        except (JobgateError, ValueError, RecursionError) as error:
            if isinstance(error, JobgateError) and not isinstance(error, Refused | TooLarge):
                raise
            why = "there is no such file" if isinstance(error, Refused) and error.status == 404 else error
            say(f"Task {task.id} is {task.state}, and has no values: {why}")
            return None

    tasks = list(client.jobs.tasks(job))
    with ThreadPoolExecutor(AT_ONCE) as pool:
        found = list(pool.map(read, tasks))
    _print(tasks, [values or {} for values in found], given)
    return exit_codes.FAILED if None in found else 0


class TooLarge(JobgateError):
    """A file is no summary."""


def _values_in(remote: Remote, path: str) -> dict[str, Any]:
    content = bytearray()

    def take(chunk: bytes) -> None:
        content.extend(chunk)
        if len(content) > MOST_BYTES:
            raise TooLarge("its file is larger than 1 MiB")

    remote.read(path, take)
    data = json.loads(content)
    return dict(_flat(data, "")) if isinstance(data, dict) else {"value": data}


def _flat(data: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in data.items():
        yield from _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def _print(tasks: list[Task], values: list[dict[str, Any]], given: Namespace) -> None:
    pairs = list(zip(tasks, values, strict=True))
    if given.json:
        print_json([{"id": t.id, "state": t.state, "parameters": t.parameters, "values": own} for t, own in pairs])
        return
    names = list(dict.fromkeys(name for own in values for name in own))
    headings: list[Any] = ["ID", "STATE", *tasks[0].parameters, *names]
    rows = [[task.id, task.state, *task.parameters.values(), *map(own.get, names)] for task, own in pairs]
    if given.csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [_cell(value) for value in row] for row in [headings, *rows]
        )
    else:
        print_table(headings, rows)


def _cell(value: object) -> str:
    """Write a value so that no spreadsheet takes it for a formula. A number stays one."""
    text = "" if value is None else printable(value)
    is_number = not text.strip("+-.0123456789eE")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and not is_number else text
