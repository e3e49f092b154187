"""What the wrapper left in a job's folder. The job can write there too, so only well-formed lines are read."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from sites.folder.samples import Samples, read_samples
from sites.remote.framing import Answer
from sites.schedulers.interface import LOG_FILE, moment

_GONE = "gone"
_LINE = "(started|limit|signal|ended) ([0-9]{10}) ([A-Z0-9]{0,5}) ?([a-z]{0,9})"


@dataclass
class Run:
    """The latest start of a job, or of one task."""

    starts: int = 0
    started_at: datetime | None = None
    ended_at: datetime | None = None
    exit_code: int | None = None
    failed_at: str = ""  # "setup" or "module" if the script was never reached
    signals: set[str] = field(default_factory=set)
    reached_limit: bool = False

    @property
    def is_clean(self) -> bool:
        """The script ended by itself, with no sign of the scheduler's hand."""
        return self.exit_code is not None and self.exit_code <= 128 and not self.signals


@dataclass(frozen=True)
class Trace:
    claim: str | None = None  # the scheduler's id of the job that ran
    sealed: bool = False  # the gateway holds the claim: the job has not run and cannot
    runs: dict[int | None, Run] = field(default_factory=dict)
    log: str = ""  # the end of the scheduler's own output
    errors: str = ""  # the end of the job's stderr, which is the script's own text and no evidence
    samples: Samples = field(default_factory=Samples)
    outcome: str = ""  # what pruning left in place of the claim
    obstacle: str = ""  # why the folder tells nothing, to follow the words "the job's folder"


def trace_step(folder: str, *, seal: bool = False, tasks: Iterable[int] | None = None, also: str = "") -> str:
    """Sealing takes the claim if it is free. Unlike a look, that proves that no job has run, even on NFS."""
    files = "status*" if tasks is None else " ".join(["/dev/null", *(f"status.{task}" for task in tasks)])
    return (
        f"(cd {shlex.quote(folder)} || {{ echo {_GONE}; exit; }}; {'ln -sn nobody claim;' * seal} "
        "printf 'claim '; [ -L claim ] && readlink claim || echo; "  # a job that never started costs no process
        f'set -- {files}; [ $# = 1 ] && [ ! -e "$1" ] || '
        f"""LC_ALL=C grep -asHxE -D skip -m 500 '{_LINE}' "$@"; {also}"""
        "errors=stderr; [ -s stderr ] || errors=stdout; "  # the two may be joined
        f"for file in {LOG_FILE} $errors; do printf '\\n--\\n'; [ -f $file ] && tail -c 2000 $file; done) 2>/dev/null"
    )


def read_trace(answer: Answer) -> Trace:
    if answer.text.strip() == _GONE:
        return Trace(obstacle="is gone or cannot be entered")
    lines, _, tails = answer.text.partition("\n--\n")
    log, _, errors = tails.partition("\n--\n")
    runs: dict[int | None, Run] = {}
    for number, kind, seconds, value, stage in re.findall(rf"^status(?:\.(\d{{1,9}}))?:{_LINE}$", lines, re.MULTILINE):
        task = int(number) if number else None
        run = runs.setdefault(task, Run())
        if kind == "started":
            runs[task] = Run(starts=run.starts + 1, started_at=moment(seconds))
        elif kind == "limit":
            run.reached_limit = True
        elif kind == "signal":
            run.signals.add(value)
        elif value.isdigit():
            run.ended_at, run.exit_code, run.failed_at = moment(seconds), int(value), stage
    claim = re.match(r"claim (\d{1,20})$", lines, re.MULTILINE)
    left = re.match(r"claim (ended:\S{1,99})$", lines, re.MULTILINE)
    is_sealed, outcome = lines.startswith("claim nobody"), left[1] if left else ""
    return Trace(claim[1] if claim else None, is_sealed, runs, log, errors, read_samples(lines), outcome)
