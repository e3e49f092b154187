"""Following an array: a live table of its tasks, and the first error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jobgate_client.cli.screen import say
from jobgate_client.cli.tables import build_table, runtime
from jobgate_client.client import Client
from jobgate_client.jobs import has_ended
from jobgate_client.models import Job, Task

MOST_ROWS = 20
ERROR_LINES = 15
REFRESH_SECONDS = 2
_FIRST = ["failed", "lost", "running"]


def task_rows(tasks: list[Task]) -> tuple[list[str], list[list[object]]]:
    names = list(tasks[0].parameters) if tasks else []
    rows: list[list[object]] = [
        [task.id, *task.parameters.values(), task.state, runtime(task), task.detail] for task in tasks
    ]
    return ["ID", *names, "STATE", "TIME", "DETAIL"], rows


def watch_tasks(client: Client, job: Job) -> None:
    has_shown_error = False
    with _screen() as show:
        while True:
            job = client.jobs.get(job)
            tasks = list(client.jobs.tasks(job))
            if not has_shown_error and (failed := next((task for task in tasks if task.state == "failed"), None)):
                has_shown_error = True
                say_task_error(client, job, failed, ERROR_LINES)
            show(tasks)
            if has_ended(job):
                return
            client.jobs.wait_for_change(job, REFRESH_SECONDS)


def say_task_error(client: Client, job: Job, task: Task, lines: int | None) -> None:
    say(f"{task_title(task)} {task.detail}")
    log = client.jobs.log(job, "stderr", task=task.id, tail=lines) or client.jobs.log(job, task=task.id, tail=lines)
    for line in log.splitlines():
        say(f"  {line}")


def task_title(task: Task) -> str:
    values = ", ".join(f"{name}={value}" for name, value in task.parameters.items())
    return f"Task {task.id}{f' ({values})' if values else ''} {task.state}."


@contextmanager
def _screen() -> Iterator[Callable[[list[Task]], None]]:
    """Yield a function that shows the tasks: as a table on a terminal, and elsewhere as a line for each end."""
    if not sys.stderr.isatty():
        told = set()

        def tell(tasks: list[Task]) -> None:
            for task in tasks:
                if task.ended_at and task.id not in told:
                    told.add(task.id)
                    say(task_title(task))

        yield tell
        return
    from rich.console import Console
    from rich.live import Live

    def show(tasks: list[Task]) -> None:
        chosen = sorted(tasks, key=lambda task: _FIRST.index(task.state) if task.state in _FIRST else len(_FIRST))
        table = build_table(*task_rows(sorted(chosen[:MOST_ROWS], key=lambda task: task.id)))
        table.caption = f"and {len(tasks) - MOST_ROWS:,} more" if len(tasks) > MOST_ROWS else None
        live.update(table, refresh=True)

    with Live(console=Console(stderr=True), auto_refresh=False) as live:
        yield show
