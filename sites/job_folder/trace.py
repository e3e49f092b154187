"""What the wrapper left in a job's folder. The job can write there too, so only well-formed lines are read."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from sites.job_folder.samples import Samples, read_samples
from sites.schedulers.base import Scheduler
from sites.schedulers.records import LOG_FILE, read_timestamp
from sites.ssh.framing import Answer

_GONE = "gone"
_LINE = "(started|limit|signal|ended) ([0-9]{10}) ([A-Z0-9]{0,5}) ?([a-z]{0,9})"


@dataclass
class Run:
    """The latest start of a job, or of one task."""

    starts: int = 0
    started_at: datetime | None = None
    ended_at: datetime | None = None
    exit_code: int | None = None
    failed_at: str = ""  # "setup" or "module" if the script was never reached, "terminal" if nobody was at it
    signals: set[str] = field(default_factory=set)
    reached_limit: bool = False

    @property
    def is_clean(self) -> bool:
        """Return True if the script ended by itself, with no sign that the scheduler stopped it."""
        return self.exit_code is not None and self.exit_code <= 128 and not self.signals


@dataclass(frozen=True)
class Trace:
    lock_holder: str | None = None  # the scheduler's id of the job that ran
    sealed: bool = False  # the gateway holds the run lock: the job has not run and cannot
    runs: dict[int | None, Run] = field(default_factory=dict)
    log: str = ""  # the end of the scheduler's own output
    errors: str = ""  # the end of the job's stderr, which is the script's own text and no evidence
    samples: Samples = field(default_factory=Samples)
    outcome: str = ""  # what pruning left in place of the run lock
    obstacle: str = ""  # why the folder tells nothing, to follow the words "the job's folder"


def trace_command(folder: str, *, seal: bool = False, tasks: Iterable[int] | None = None, also: str = "") -> str:
    """Build the command that reads a job's folder.

    `seal` takes the run lock, the link named `claim`, if it is free. Unlike reading it, that proves that no job has
    run, even on NFS.
    """
    files = "status*" if tasks is None else " ".join(["/dev/null", *(f"status.{task}" for task in tasks)])
    take_lock = "ln -sn nobody claim;" if seal else ""
    return (
        f"(cd {shlex.quote(folder)} || {{ echo {_GONE}; exit; }}; {take_lock} "
        "printf 'claim '; [ -L claim ] && readlink claim || echo; "  # a job that never started costs no process
        f'set -- {files}; [ $# = 1 ] && [ ! -e "$1" ] || '
        f"""LC_ALL=C grep -asHxE -D skip -m 500 '{_LINE}' "$@"; {also}"""
        "errors=stderr; [ -s stderr ] || errors=stdout; "  # the two may be joined
        f"for file in {LOG_FILE} $errors; do printf '\\n--\\n'; [ -f $file ] && tail -c 2000 $file; done) 2>/dev/null"
    )


def read_trace(scheduler: Scheduler, answer: Answer) -> Trace:
    if answer.text.strip() == _GONE:
        return Trace(obstacle="is gone or cannot be entered")
    lines, _, tails = answer.text.partition("\n--\n")
    log, _, errors = tails.partition("\n--\n")
    runs: dict[int | None, Run] = {}
    for number, kind, seconds, value, stage in re.findall(rf"^status(?:\.(\d{{1,9}}))?:{_LINE}$", lines, re.MULTILINE):
        task = int(number) if number else None
        run = runs.setdefault(task, Run())
        if kind == "started":
            runs[task] = Run(starts=run.starts + 1, started_at=read_timestamp(seconds))
        elif kind == "limit":
            run.reached_limit = True
        elif kind == "signal":
            run.signals.add(value)
        elif value.isdigit():
            run.ended_at = read_timestamp(seconds)
            run.exit_code = int(value)
            run.failed_at = stage
    lock_holder = re.match(rf"claim ({scheduler.job_id_pattern})$", lines, re.MULTILINE)
    left = re.match(r"claim (ended:\S{1,99})$", lines, re.MULTILINE)
    is_sealed = lines.startswith("claim nobody")
    outcome = left[1] if left else ""
    return Trace(lock_holder[1] if lock_holder else None, is_sealed, runs, log, errors, read_samples(lines), outcome)
