"""Reading and writing the states of arrays' tasks. Tasks that stand alike, as all that wait do, share one entry."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from uuid import UUID

from pydantic import TypeAdapter

from jobs.models import ArrayTasks, Job, Payload
from jobs.states import OPEN, Reason, State, TaskStatus

_ENTRIES = TypeAdapter(list[tuple[TaskStatus, list[int]]])


def tasks_of(job: Job) -> dict[int, TaskStatus]:
    """Return an array's tasks by ascending id. Until a poll has seen them, they are in their job's state."""
    polled = read_task_states([job]).get(job.pk, {})
    like_job = TaskStatus(
        State(job.state), job.detail, Reason(job.reason) if job.reason else None, ended_at=job.ended_at
    )
    if job.is_final:
        polled = {task: status for task, status in polled.items() if status.state not in OPEN}
    return {task: polled.get(task, like_job) for task in job.tasks}


def sweep_of(job: Job) -> dict[str, list[str]]:
    return Payload.objects.filter(job=job).values_list("launch_json__sweep", flat=True).first() or {}


def failed_first(job: Job) -> dict[int, TaskStatus]:
    """Return an array's tasks with those that need a look first, and otherwise by id."""
    first = [State.FAILED, State.LOST, State.RUNNING]
    tasks = tasks_of(job).items()
    return dict(sorted(tasks, key=lambda task: first.index(task[1].state) if task[1].state in first else len(first)))


def read_task_states(jobs: Iterable[Job]) -> dict[UUID, dict[int, TaskStatus]]:
    task_states = ArrayTasks.objects.filter(job__in=[job for job in jobs if job.tasks]).values_list("job", "text")
    return {
        job_id: {task: status for status, tasks in _ENTRIES.validate_json(text) for task in tasks}
        for job_id, text in task_states
    }


def counts_of(statuses: Mapping[int, TaskStatus]) -> dict[str, int]:
    counts = Counter(status.state for status in statuses.values())
    return {state.value: counts[state] for state in State if state in counts}


def write_task_states(task_states: Mapping[Job, Mapping[int, TaskStatus]]) -> None:
    """Call it in the transaction that moves the jobs."""
    rows = []
    for job, statuses in task_states.items():
        alike = defaultdict(list)
        for task, status in statuses.items():
            alike[status].append(task)
        rows.append(ArrayTasks(job=job, text=_ENTRIES.dump_json(list(alike.items()), exclude_none=True).decode()))
    ArrayTasks.objects.bulk_create(rows, update_conflicts=True, update_fields=["text"], unique_fields=["job"])
