"""The account's folder `children/`, by which jobs that submit jobs talk to the gateway. Jobs can write all of it.

bin-VERSION/     the stand-in for sbatch or qsub, which is first on each job's PATH
question-*       options that a stand-in waits to have checked; the gateway appends its answer
approved         the answers that were yes, so that the same options need not wait again
job-ID           the record of a job that a stand-in has submitted
"""

import hashlib
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from core.errors import Problem
from sites.job_folder.launch import path_word
from sites.schedulers.base import Scheduler
from sites.ssh.framing import timeout

FOLDER = "children"
MOST_FILES = 500  # in one look
MOST_BYTES = 64 << 10  # of each
MOST_APPROVED_BYTES = 100_000

_FIELD_END = "\x1f"
_END = "\x1e"
_HEADING = re.compile(r"\n?==> ((?:question|job)-[\w.-]{1,300}) <==\n")


@dataclass(frozen=True)
class Question:
    file: str
    shape: str

    @property
    def directives(self) -> str:
        return self.shape.partition(_FIELD_END)[0]

    @property
    def words(self) -> list[str]:
        return self.shape.split(_FIELD_END)[1:-1]


@dataclass(frozen=True)
class Submitted:
    id: str
    submitter_id: str
    was_approved: bool
    folder: str
    script_path: str
    directives: str
    words: list[str]


@dataclass(frozen=True)
class Spool:
    questions: list[Question]
    submitted: list[Submitted]
    unreadable: list[str]  # records that are too long, or not yet written


@cache
def install_code(scheduler: Scheduler) -> str:
    """Build the wrapper's function that puts the stand-in on the PATH. The account's first job writes it."""
    text = f"#!/bin/bash\n{scheduler.stand_in_header}\n{files(__package__).joinpath('stand_in.sh').read_text()}"
    name = scheduler.programs[0]
    return f"""jg_add_stand_in() {{
    local bin=${{jg_folder%/jobs/*}}/{FOLDER}/bin-{hashlib.sha256(text.encode()).hexdigest()[:8]}
    [ -x "$bin/{name}" ] || (
        umask 077 && mkdir -p "$bin" && cd "$bin" && new=$HOSTNAME-$BASHPID &&
            echo 'PATH=${{BASH_SOURCE%/*}}:${{PATH#"${{BASH_SOURCE%/*}}":}}' >path.sh &&
            printf %s {shlex.quote(text)} >"$new" && chmod +x "$new" && mv "$new" {name}
    ) 2>/dev/null
    [ ! -x "$bin/{name}" ] || PATH=$bin:$PATH
}}"""


def read_command(account_folder: str) -> str:
    folder = shlex.quote(f"{account_folder}/{FOLDER}")
    return (
        f'(cd {folder} || exit; shopt -s nullglob; set -- question-* job-*; set -- "${{@:1:{MOST_FILES}}}"; '
        f'[ $# = 0 ] || {timeout(0.5)} head -v -c {MOST_BYTES} -- "$@") 2>/dev/null'
    )


def read_spool(text: str) -> Spool:
    spool = Spool([], [], [])
    _, *parts = _HEADING.split(text.replace("\0", ""))
    for file, content in zip(parts[::2], parts[1::2], strict=True):
        fields = content.removesuffix(_END).split(_FIELD_END)
        if file.startswith("question-"):
            if content.count(_END) == 1:
                spool.questions.append(Question(file, content.removesuffix(_END)))
        elif content.endswith(_END) and len(fields) > 6 and file == f"job-{fields[0]}" and fields[0].isdecimal():
            job_id, submitter, approved, folder, script, directives, *words, _ = fields
            spool.submitted.append(Submitted(job_id, submitter, bool(approved), folder, script, directives, words))
        else:
            spool.unreadable.append(file)
    return spool


def approval(question: Question, added: Sequence[str]) -> str:
    """Build the code that tells the stand-in to go on with these further options."""
    answer = f"approved=yes added=({shlex.join(added)})"
    line = f'[ "$shape" != {shlex.quote(question.shape)} ] || {answer}\n'
    return f"printf %s {shlex.quote(line)} >>approved; {_answer(question, answer)}"


def refusal(question: Question, problems: Iterable[Problem]) -> str:
    lines = [f"error: {problem.detail} {problem.fix} ({problem.code})" for problem in problems]
    return _answer(question, f"""printf "$name: %s\\n" {shlex.join(lines)} >&2; exit 1""")


def _answer(question: Question, code: str) -> str:
    # The stand-in has given up if its file is gone.
    return f"[ ! -f {question.file} ] || printf %s {shlex.quote(code.replace(_END, '') + _END)} >>{question.file}"


def write_command(account_folder: str, answers: Sequence[str], done: Sequence[str], *, forget_approvals: bool) -> str:
    """Build the command that gives the answers, and removes the files that are done with."""
    most = 0 if forget_approvals else MOST_APPROVED_BYTES
    lines = [f"find . -maxdepth 1 \\( -name approved -size +{most}c -o -name 'question-*' -mmin +60 \\) -delete"]
    lines += [*answers, shlex.join(["rm", "-f", "--", *done])]
    return f"(cd {shlex.quote(f'{account_folder}/{FOLDER}')} || exit\n" + "\n".join(lines) + "\n)"


def link_logs_code(folder: str, job_id: str, name: str, logs: dict[str, str], tasks: Sequence[int]) -> str:
    """Build the code that makes a job's folder, with links to the logs that the scheduler writes by these patterns."""
    links = [
        f'file={path_word(pattern)}; [ ! -d "$file" ] || file+=/{shlex.quote(name)}.{stream[3]}$jg_id$suffix; '
        f'ln -s "$file" {shlex.quote(folder)}/{stream}$suffix'
        for stream, pattern in logs.items()
    ]
    each_task = " ".join(map(str, tasks)) or "''"
    return (
        f"mkdir -p -m 700 {shlex.quote(folder)}; jg_id={job_id} jg_own_id={job_id}; for jg_task in {each_task}; do "
        f"suffix=${{jg_task:+.$jg_task}}; {'; '.join(links) or ':'}; done"
    )
