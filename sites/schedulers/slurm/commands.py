"""Submitting, tracking and controlling jobs: sbatch, squeue, sacct, scancel and scontrol."""

import re
import shlex
from collections.abc import Mapping, Sequence

from sites.schedulers.base import Scheduler
from sites.schedulers.records import (
    KILLED_BEFORE_RETRY,
    LOG_FILE,
    NAME_PATTERN,
    ArrayLimit,
    JobAction,
    Phase,
    Receipt,
    Record,
    Result,
    UnreadableOutput,
    as_words,
    output_of,
    read_timestamp,
    task_ranges,
)
from sites.schedulers.slurm import queue_limits
from sites.schedulers.slurm.reasons import HOLDS, explain, is_hopeless
from sites.ssh.framing import Answer, timeout

PHASES = {
    **dict.fromkeys(["PENDING", "EXPEDITING", "REQUEUED", "REQUEUE_FED"], Phase.WAITING),
    **dict.fromkeys(["REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"], Phase.HELD),
    **dict.fromkeys(
        ["RUNNING", "CONFIGURING", "COMPLETING", "RESIZING", "SIGNALING", "STAGE_OUT", "STOPPED", "SUSPENDED"],
        Phase.RUNNING,
    ),
    **dict.fromkeys(["COMPLETED", "FAILED"], Phase.EXITED),
    **dict.fromkeys(["BOOT_FAIL", "NODE_FAIL"], Phase.NODE_FAILURE),
    "CANCELLED": Phase.CANCELLED,
    "DEADLINE": Phase.TIMEOUT,
    "TIMEOUT": Phase.TIMEOUT,
    "OUT_OF_MEMORY": Phase.OUT_OF_MEMORY,
    "PREEMPTED": Phase.PREEMPTED,
}

# The request may have reached the controller.
UNCLEAR = re.compile(
    r"timed out|zero bytes|unable to contact|communication|connection|transport endpoint|broken pipe"
    r"|unexpected (message|missing socket)|message (send|receive) failure|authentication|standby|munge"
    r"|insane message|header lengths|interrupted system call",
    re.IGNORECASE,
)
# With a full queue sbatch prints one of the first two, and retries for two minutes.
QUEUE_FULL = "Slurm (job queue full|temporarily unable to accept job), sleeping and retrying"
RETRY_NOTICE = f"^[^ ]+: (error: {QUEUE_FULL}|Job creation temporarily disabled, retrying)$"
PASSING = re.compile(
    r"MaxJobCount|MaxSubmitJob|GrpSubmitJob|temporarily una|submissions disabled|inactive or drain"
    r"|I/O error writing script|establish a configuration source|Unable to process configuration file"
)
# slurmstepd's last words. The first match counts: a kill for memory is logged as a cancel, too.
LOG_VERDICTS = {
    r"error: (Detected \d+ oom[-_]kill event|Exceeded job memory limit)": Phase.OUT_OF_MEMORY,
    r"DUE TO TIME LIMIT": Phase.TIMEOUT,
    r"DUE TO PREEMPTION": Phase.PREEMPTED,
    r"DUE TO NODE FAILURE": Phase.NODE_FAILURE,
    r"JOB \S+ ON \S+ CANCELLED AT \S+ (\*\*\*|DUE to SIGNAL)": Phase.CANCELLED,
}

# Two of Slurm's own codes, as CODE:SIGNAL and as the bare number that squeue writes in 22.05.
OUT_OF_MEMORY_STATUS = ("0:125", "253")  # SIG_OOM
CANNOT_OPEN_LOG_STATUS = ("0:53", "4021")  # so the script was never started

# A login's SQUEUE_* and like variables would filter or reshape the output.
PLAIN = 'unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SCANCEL_@}"; export LC_ALL=C SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0'

# squeue has the controller filter for exactly one user, and fetches the whole cluster's jobs for more. But each call
# walks all jobs under the controller's lock, so many calls would cost it more than one whole list.
MOST_USERS_ASKED_SINGLY = 16

# Jobs that we did not send may have any name, line breaks included. Put last, and cut or padded to the length
# of ours, such a name can be skipped whole.
NAME_WIDTH = 35
QUEUE_FIELDS = (
    "ArrayJobID:|,ArrayTaskID:|,UserName:|,State:|,StartTime:|,EndTime:|,exit_code:|,DerivedEC:|,RestartCnt:|,Reason:|"
    ",NodeList:|"
)
QUEUE_LINE = re.compile(
    r"(?P<id>\d{1,20})\|(?P<tasks>[^|]*)\|(?P<user>[^|]+)\|(?P<state>[^|]{1,40})\|(?P<start>[^|]*)\|(?P<end>[^|]*)"
    r"\|(?P<status>[-\d:]{0,11})(?:\|(?P<steps>[-\d:]{0,11}))?"
    r"\|(?P<restarts>\d{1,9})\|(?P<reason>[^|]*)(?:\|(?P<nodes>[-\w.,\[\]]*))?\|(?P<name>.*)"
)
HISTORY_FIELDS = "JobID,User,State,Start,End,ExitCode,DerivedExitCode,JobName"
HISTORY_LINE = re.compile(
    r"(?P<id>\d{1,20})(?:_(?P<tasks>[^|]+))?\|(?P<user>[^|]+)\|(?P<state>[^|]{1,40})\|(?P<start>[^|]*)\|(?P<end>[^|]*)"
    rf"\|(?P<status>\d{{1,3}}:\d{{1,3}})(?:\|(?P<steps>[\d:]{{0,7}}))?\|(?P<name>{NAME_PATTERN})"
)


class SlurmCommands(Scheduler):
    job_id_pattern = r"\d{1,20}"
    programs = ("sbatch", "squeue", "scancel", "scontrol")
    lists_ended_jobs = True
    retry_notice = RETRY_NOTICE
    # A login's SBATCH_* variables would change a job after its check. The account only says who is charged.
    submit_prelude = 'for jg_each in "${!SBATCH_@}"; do [ $jg_each = SBATCH_ACCOUNT ] || export -n $jg_each; done'
    # sbatch passes --open-mode, which is meant for jobgate's own log, on to srun.
    wrapper_header = """\
jg_id=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID} jg_own_id=$SLURM_JOB_ID jg_task=$SLURM_ARRAY_TASK_ID
jg_requeued=$SLURM_RESTART_COUNT jg_name=$SLURM_JOB_NAME
jg_pose() { export SLURM_JOB_NAME=$JOBGATE_JOB_NAME SLURM_SUBMIT_DIR=$jg_submit_dir; unset SLURM_OPEN_MODE; }
jg_exit() { exit "$1"; }"""

    def submit_command(self, *, name: str, sender: str, directives: Sequence[str], hold: bool) -> list[str]:
        asked = as_words(directives)
        ours = [f"--job-name={name}", f"--comment={sender}", f"--output={LOG_FILE}", f"--error={LOG_FILE}"]
        return [
            "sbatch",
            *asked,
            *ours,
            "--open-mode=append",
            "--ignore-pbs",
            "--parsable",
            *(["--hold"] if hold else []),
        ]

    def read_receipt(self, answer: Answer) -> Receipt:
        ids = re.findall(r"^(\d{1,20})(?:;\S+)?$", answer.text, re.MULTILINE)
        words = output_of(answer)
        if answer.status == 0 and ids:
            return Receipt(Result.SUBMITTED, id=ids[-1])
        cause = words.rpartition("submission failed:")[2]  # a site's own filter may say anything before that
        if answer.status == 0 or 128 < answer.status < 255 or UNCLEAR.search(cause):
            result = Result.UNKNOWN
        elif answer.status in (KILLED_BEFORE_RETRY, 126, 127) or PASSING.search(f"{cause} {_limits_named(words)}"):
            result = Result.DEFERRED
        else:
            return Receipt(Result.REFUSED, words)
        return Receipt(result, words, is_queue_full=bool(re.search(QUEUE_FULL, words)))

    def count_limits_command(self, user: str) -> str:
        return queue_limits.count_limits_command(user)

    def read_exceeded_limit(self, answer: Answer, receipt: Receipt, tasks: int) -> ArrayLimit | None:
        return queue_limits.read_exceeded_limit(answer, receipt, tasks)

    def queue_command(self, users: Sequence[str]) -> str:
        command = ["squeue", "--noheader", "--all", "--states=all", f"--Format={QUEUE_FIELDS},Name:{NAME_WIDTH}"]
        groups = users if len(users) <= MOST_USERS_ASKED_SINGLY else [",".join(users)]
        return f'({PLAIN}; for each in {shlex.join(groups)}; do {shlex.join(command)} --user="$each" || exit; done)'

    def read_queue(self, answer: Answer) -> list[Record]:
        if answer.status != 0:
            raise UnreadableOutput(f"squeue failed: {output_of(answer)}")
        records = []
        name_left = 0
        for line in answer.text.split("\n"):
            if len(line) < name_left:
                name_left -= len(line) + 1
            elif match := QUEUE_LINE.fullmatch(line):
                records.append(_record(match, match["reason"], int(match["restarts"])))
                name_left = NAME_WIDTH - len(match["name"])
            elif line.strip() and not line.startswith("squeue: "):
                raise UnreadableOutput(f"squeue printed a line of an unknown form: {line[:200]!r}")
        if not records and "Invalid user" in answer.text:  # as when LDAP is down; the status is 0 all the same
            raise UnreadableOutput(f"squeue failed: {output_of(answer)}")
        return records

    def history_command(self, user: str, names: Sequence[str], days: int) -> str:
        command = ["sacct", "--noheader", "--parsable2", "--allocations", f"--user={user}", f"--name={','.join(names)}"]
        command += [f"--starttime=now-{days}days", f"--format={HISTORY_FIELDS}"]
        return f"({PLAIN}; {timeout(0.5)} {shlex.join(command)})"

    def history_by_id_command(self, user: str, names: Mapping[str, str], days: int) -> str:
        command = ["sacct", "--noheader", "--parsable2", "--allocations", f"--user={user}", f"--jobs={','.join(names)}"]
        command += [f"--starttime=now-{days}days", f"--format={HISTORY_FIELDS.removesuffix(',JobName')}"]
        add_names = ["sed", "-E", "; ".join(f"/^{job_id}[_|]/s/$/|{name}/" for job_id, name in names.items())]
        return f"({PLAIN}; set -o pipefail; {timeout(0.5)} {shlex.join(command)} | {shlex.join(add_names)})"

    def read_history(self, answer: Answer) -> list[Record]:
        if answer.status != 0:
            raise UnreadableOutput(f"sacct failed: {output_of(answer)}")
        matches = filter(None, map(HISTORY_LINE.fullmatch, answer.text.split("\n")))
        return [_record(match) for match in matches]

    def action_command(self, action: JobAction, *, name: str, user: str, job_id: str = "") -> str:
        mine = [f"--name={name}", f"--user={user}", *([f"--jobs={job_id}"] if job_id else [])]
        if action is JobAction.CANCEL:
            return _on_verified_ids(mine, 'scancel "$id"')
        verb = "uhold" if action is JobAction.HOLD else "release"
        return _on_verified_ids([*mine, "--states=pending"], f'scontrol {verb} "$id"')

    def action_by_id_command(self, action: JobAction, job_id: str, *, user: str, tasks: Sequence[int] = ()) -> str:
        if action is JobAction.CANCEL:
            ids = [f"{job_id}_{task}" for task in tasks] or [job_id]
            return _on_verified_ids([f"--user={user}", f"--jobs={job_id}"], shlex.join(["scancel", *ids]))
        return shlex.join(["scontrol", "uhold" if action is JobAction.HOLD else "release", job_id])

    def walltime_command(self, job_id: str, *, user: str, directives: Sequence[str]) -> str:
        limit = next(word for word in as_words(directives) if word.startswith("--time=")).removeprefix("--time=")
        states = shlex.join(["squeue", "--noheader", "--all", f"--jobs={job_id}", f"--user={user}", "--format=%T"])
        waits = f'[ "$({states} | sort -u)" = PENDING ] || {{ echo It no longer waits.; exit 1; }}'
        return f"({PLAIN}; {waits}; scontrol update job={job_id} TimeLimit={limit})"

    def remove_command(self, job_id: str, *, name: str, user: str) -> str:
        filters = ["--states=pending", f"--name={name}", f"--user={user}", f"--jobs={job_id}"]
        return _on_verified_ids(filters, 'scancel "$id"')

    def rename_command(self, job_id: str, *, name: str, folder: str) -> str:
        where = f"$(squeue --noheader --all --jobs={job_id} --format=%Z | head -n 1)"
        return f'({PLAIN}; [ "{where}" -ef {shlex.quote(folder)} ] && scontrol update job={job_id} name={name})'

    def read_log(self, text: str) -> Phase | None:
        return next((phase for pattern, phase in LOG_VERDICTS.items() if re.search(pattern, text)), None)


def _on_verified_ids(filters: Sequence[str], command: str) -> str:
    """Run the command for each `$id` of an unfinished job that passes squeue's filters.

    Given any filter, scancel fetches the whole cluster's jobs, and scontrol would take any user's job of a name.
    """
    ask = shlex.join(["squeue", "--noheader", "--all", *filters, "--format=%F"])
    return f"""({PLAIN}
listed=$({ask} 2>&1) || [[ $listed == *'Invalid job id'* ]] || {{ echo "$listed"; exit 1; }}
declare -A seen
while read -r id; do
    [[ $id =~ ^[0-9]+$ && -z ${{seen[$id]}} ]] || continue
    seen[$id]=yes
    {command} || exit
done <<<"$listed")"""


def _limits_named(words: str) -> str:
    """Return the names of limits, which Slurm prints before its own sentence, where a filter's text is too."""
    return " ".join(re.findall(r"error: (\w*(?:MaxSubmitJob|GrpSubmitJob|MaxJobCount)\w*)", words))


def _exit_code(status: str) -> int:
    """Parse an exit status.

    sacct writes CODE:SIGNAL. So does squeue in 24.11, or nothing; in 22.05 it writes a wait(2) status.
    """
    numbers = [int(number) for number in re.findall(r"\d+", status)] or [0]
    code, signal = numbers[:2] if len(numbers) > 1 else (numbers[0] >> 8 & 0xFF, numbers[0] & 0x7F)
    return 128 + signal if 0 < signal < 65 else code


def _record(line: re.Match[str], reason: str | None = None, restarts: int = 0) -> Record:
    """Parse one line of squeue or sacct. Only the queue gives a reason."""
    state = line["state"].partition(" ")[0]  # sacct writes "CANCELLED by 123"
    phase = PHASES.get(state, Phase.UNKNOWN)
    why = ""
    hopeless = False
    if phase is Phase.WAITING and reason is not None:
        phase = Phase.HELD if reason in HOLDS else phase
        why = explain(reason)
        hopeless = is_hopeless(reason)
    if state == "FAILED" and line["status"] in CANNOT_OPEN_LOG_STATUS:
        phase = Phase.NEVER_STARTED
    exit_code = _exit_code(line["status"]) if phase is Phase.EXITED else None
    return Record(
        name=line["name"].rstrip(),
        user=line["user"],
        id=line["id"],
        phase=phase,
        raw=line["state"],
        tasks=task_ranges(line["tasks"] or ""),
        exit_code=exit_code if state == "COMPLETED" or exit_code else None,
        started_at=read_timestamp(line["start"]),
        ended_at=read_timestamp(line["end"]),
        restarts=restarts,
        nodes=line.groupdict().get("nodes") or "",
        step_out_of_memory=line["steps"] in OUT_OF_MEMORY_STATUS,
        why=why,
        hopeless=hopeless,
    )
