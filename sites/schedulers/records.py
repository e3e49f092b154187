"""What schedulers say of jobs, in terms that fit all of them."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, StrEnum, auto
from functools import lru_cache
from itertools import chain, islice
from uuid import UUID

from sites.ssh.framing import Answer

NAME_PATTERN = "jg-[0-9a-f]{32}"
LOG_FILE = "scheduler.log"
KILLED_BEFORE_RETRY = 75  # the status that `submit.sh` gives a submit command that it stopped in time
ALL_QUEUES = ""  # the key of the QueueDefaults that holds the cluster's own limits


def scheduler_name(job_id: UUID) -> str:
    """Return a job's name on the scheduler. Schedulers reuse their ids, so this is what identifies a job there."""
    return f"jg-{job_id.hex}"


class JobAction(StrEnum):
    CANCEL = "cancel"
    HOLD = "hold"
    RELEASE = "release"


class Phase(Enum):
    WAITING = auto()
    HELD = auto()
    RUNNING = auto()
    UNKNOWN = auto()  # listed, in a state that we cannot read
    EXITED = auto()
    CANCELLED = auto()
    TIMEOUT = auto()
    OUT_OF_MEMORY = auto()
    LIMIT = auto()  # ended at a limit, and the scheduler does not say which
    NODE_FAILURE = auto()
    PREEMPTED = auto()
    NEVER_STARTED = auto()

    @property
    def is_live(self) -> bool:
        return self in (Phase.WAITING, Phase.HELD, Phase.RUNNING, Phase.UNKNOWN)


@dataclass(frozen=True)
class Record:
    """What the queue or the accounting says of a job, or of some tasks of an array."""

    name: str
    user: str
    id: str
    phase: Phase
    raw: str  # the scheduler's own word for the state
    tasks: tuple[range, ...] = ()
    exit_code: int | None = None
    started_at: datetime | None = None  # an estimate while the job waits
    ended_at: datetime | None = None
    seconds_run: float | None = None
    restarts: int = 0
    nodes: str = ""  # as the scheduler writes them
    step_out_of_memory: bool = False  # the scheduler killed one of its steps for that
    why: str = ""  # a sentence on why it waits
    hopeless: bool = False  # that reason will not clear by itself


def by_task(records: Sequence[Record], tasks: Sequence[int], *, renumbered: bool = False) -> dict[int, list[Record]]:
    """Group records by task, in their order. The records of a renumbered array count its tasks from 1."""
    found: dict[int, list[Record]] = {number: [] for number in (range(1, len(tasks) + 1) if renumbered else tasks)}
    # A record without tasks stands for all that have no other: Slurm drops the list of a cancelled array.
    for record in sorted(records, key=lambda record: not record.tasks):
        listed = chain.from_iterable(islice(span, len(found)) for span in record.tasks)
        for number in listed if record.tasks else found:
            found.get(number, []).append(record)
    return dict(zip(tasks, found.values(), strict=True))


class Result(Enum):
    SUBMITTED = auto()
    REFUSED = auto()
    DEFERRED = auto()  # certainly not submitted, and worth trying again
    UNKNOWN = auto()


@dataclass(frozen=True)
class Receipt:
    result: Result
    words: str = ""
    id: str | None = None
    is_queue_full: bool = False  # for everyone, and not only for this user


@dataclass(frozen=True)
class ArrayLimit:
    """The most tasks that the scheduler takes in one array, even with an empty queue."""

    tasks: int
    setting: str  # the scheduler's name for it

    @property
    def rule(self) -> str:
        return f"The scheduler takes at most {self.tasks} tasks at once ({self.setting})."

    @property
    def fix(self) -> str:
        return f"Split it into arrays of at most {self.tasks} tasks."


# Storage format: it is stored as JSON in `Site`. Give a new field a default, and rename or remove none.
@dataclass(frozen=True)
class QueueDefaults:
    """What the scheduler gives a job that does not say. Memory is in MiB."""

    memory_per_cpu: int | None = None
    memory_per_node: int | None = None
    memory_per_gpu: int | None = None
    cpus_per_gpu: int | None = None
    most_tasks: int | None = None
    most_tasks_setting: str = ""

    @property
    def array_limit(self) -> ArrayLimit | None:
        return ArrayLimit(self.most_tasks, self.most_tasks_setting) if self.most_tasks else None


@dataclass(frozen=True)
class Submission:
    """A call of the submit command from inside a job."""

    script: str  # only those directives that policy has to check
    name: str
    folder: str  # where the job starts
    logs: dict[str, str]  # absolute paths by stream, in the scheduler's notation; without stderr, the two are joined
    is_held: bool = False
    added: tuple[str, ...] = ()  # options that make it start as a job of the gateway would


@dataclass(frozen=True)
class Description:
    """What the scheduler says that a job asks for, as options of the submit command."""

    id: str
    submitted_at: datetime
    folder: str  # from which it was submitted
    words: list[str]


class UnreadableOutput(Exception):
    """The command failed or its output makes no sense. That is never the same as an empty list."""


def as_words(directives: Sequence[str]) -> list[str]:
    return [word for directive in directives for word in _split(directive)]


_split = lru_cache(shlex.split)  # a batch's jobs mostly share their directives


@lru_cache
def task_ranges(text: str) -> tuple[range, ...]:
    """Read `1,4-6` or `[1-9:2%3]`."""
    spans = re.findall(r"(\d+)(?:-(\d+)(?::([1-9]\d*))?)?", text.partition("%")[0])
    return tuple(range(int(first), int(last or first) + 1, int(step or 1)) for first, last, step in spans)


@lru_cache
def read_timestamp(seconds: str) -> datetime | None:
    """Read seconds since the epoch. Schedulers write `N/A`, `Unknown`, `None` or 0 where they have no time."""
    return datetime.fromtimestamp(int(seconds), UTC) if re.fullmatch(r"[1-9]\d{8,9}", seconds) else None


def output_of(answer: Answer) -> str:
    """Return the end of a command's output, on one line and fit to be stored."""
    printable = "".join(c if c.isprintable() else " " for c in answer.text[-2000:])
    return " ".join(printable.split())[-500:] or f"exit status {answer.status}"
