"""A batch of attempts to submit as one round trip, and what came of each. `submit.sh` is the other end."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from importlib.resources import files

from sites.job_folder.children import install_code
from sites.schedulers.base import Scheduler
from sites.schedulers.records import Receipt, output_of
from sites.ssh.framing import Answer

SUBMIT = files(__package__).joinpath("submit.sh").read_text()
_PARTS = ("gpus", "sampler", "python", "requests", "wrapper")
WRAPPER = "\n".join(files(__package__).joinpath(f"{part}.sh").read_text() for part in _PARTS)


class Progress(StrEnum):
    SKIPPED = "skipped"
    UNWRITABLE = "unwritable"
    WITHDRAWN = "withdrawn"
    STARTED = "receipt"


@dataclass(frozen=True)
class Attempt:
    """A marked attempt without a receipt was cut short, or is still under way."""

    progress: Progress
    receipt: Receipt | None = None
    words: str = ""


def _wrapper(scheduler: Scheduler) -> str:
    return f"{scheduler.wrapper_header}\n{install_code(scheduler)}\n{WRAPPER}"


def batch_prelude(scheduler: Scheduler, folders: Iterable[str]) -> str:
    wrapper = shlex.quote(_wrapper(scheduler))
    settings = f"jg_wrapper={wrapper} jg_retry_notice={shlex.quote(scheduler.retry_notice)}"
    return f"{SUBMIT}\n{settings}\n{scheduler.submit_prelude}\n(umask 077; mkdir -p {shlex.join(folders)})\nSECONDS=0"


def create_markers_ahead(attempts: Mapping[str, int]) -> str:
    """Build the code that creates many folders' attempt markers at once, to run after the prelude.

    It only saves time, which for a few jobs is not worth it.
    """
    markers = [f"{folder}/attempt-{attempt}" for folder, attempt in attempts.items()]
    return shlex.join(["jg_create_markers", *markers]) if len(markers) >= 20 else ""


def wrapper_file(scheduler: Scheduler, folder: str, own_ids: Sequence[int]) -> str:
    """Return the wrapper as `jg_submit` writes it."""
    ids = " ".join(map(str, own_ids))
    return f"#!/bin/bash\njg_folder={shlex.quote(folder)} jg_ids=({ids})\n{_wrapper(scheduler)}"


def submit_command(
    folder: str, attempt: int, *, script: str, launch: str, secrets: str, own_ids: Sequence[int], command: Sequence[str]
) -> str:
    ids = " ".join(map(str, own_ids))
    return shlex.join(["jg_submit", folder, str(attempt), *map(escaped, (script, launch, secrets)), ids, *command])


def escaped(text: str) -> str:
    """Escape text for `printf %b`.

    Shell quoting alone would do, but bash's time grows with the square of a word's quotes.
    """
    return text.replace("\\", r"\\").replace("'", r"\0047")


def withdraw_command(folder: str, attempt: int) -> str:
    return shlex.join(["jg_withdraw", folder, str(attempt)])


def wipe_command(folders: Iterable[str]) -> str:
    return shlex.join(["rm", "-f", "--", *(f"{folder}/secrets" for folder in folders)])


def read_attempt(scheduler: Scheduler, answer: Answer) -> Attempt:
    first, _, rest = answer.data.partition(b"\n")
    # Whatever we cannot read may have been submitted.
    progress = next((known for known in Progress if known.encode() == first), Progress.STARTED)
    if progress is not Progress.STARTED:
        return Attempt(progress, words=output_of(Answer(answer.status, rest)))
    whole = re.fullmatch(rb"(.*)\nexit (\d{1,3})\n", rest, re.DOTALL)
    return Attempt(progress, scheduler.read_receipt(Answer(int(whole[2]), whole[1])) if whole else None)
