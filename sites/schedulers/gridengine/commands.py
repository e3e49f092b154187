"""Submitting, tracking and controlling jobs: qsub, qstat, qacct, qdel, qhold and qrls."""

import re
import shlex
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

from sites.schedulers.base import Scheduler
from sites.schedulers.gridengine.disabled_queues import disabled_queues_code, read_disabled_queues
from sites.schedulers.records import (
    ALL_QUEUES,
    LOG_FILE,
    NAME_PATTERN,
    JobAction,
    Phase,
    QueueDefaults,
    Receipt,
    Record,
    Result,
    UnreadableOutput,
    as_words,
    output_of,
    task_ranges,
)
from sites.ssh.framing import Answer, timeout

# The request may have reached qmaster.
UNCLEAR = re.compile(
    r"commlib|gdi (request|packet)|unable to (contact|send message)|qmaster.* time ?out", re.IGNORECASE
)
PASSING = re.compile(r"jobs are allowed per|max_u_jobs|max_jobs|SGE_ROOT|cell directory")
ACTIONS = {JobAction.CANCEL: "qdel", JobAction.HOLD: "qhold", JobAction.RELEASE: "qrls"}
# Each task of `qrsh -inherit` has a record with its job's name and number. Univa's variants mark those by `pe_taskid`.
# Son of Grid Engine does not, but leaves them out with `-m`, which the others would refuse.
ONLY_MASTER_TASKS = "$([[ $(qacct -help 2>&1) != *'[-m]'* ]] || echo -m)"
KEEP_NAMED = """
/^=====/ { if (keep) printf "%s", record; record = keep = "" }
$1 == "jobname" { keep = index(names, $2) }
{ record = record $0 "\\n" }
END { if (keep) printf "%s", record }"""
RENAME_BY_ID = """
BEGIN { count = split(names, pairs); for (i = 1; i < count; i += 2) name[pairs[i]] = pairs[i + 1] }
/^=====/ { if (keep) printf "%s", record; record = keep = "" }
$1 != "jobname" { record = record $0 "\\n" }
$1 == "jobnumber" && $2 in name { keep = 1; record = record "jobname " name[$2] "\\n" }
END { if (keep) printf "%s", record }"""

# qacct's `failed`, after sge_status(5); 44 to 52 are Univa's. Any other code is a failure before the script,
# unless the job's folder shows that it started.
FAILURES = {
    **dict.fromkeys([0, 12, 13, 14, 15, 16, 30], Phase.EXITED),  # all but 0 are troubles after the script
    **dict.fromkeys([17, 100], Phase.CANCELLED),  # by a signal, which is qdel's if it is KILL
    **dict.fromkeys([18, 19, 20, 21, 22], Phase.NODE_FAILURE),
    **dict.fromkeys([24, 25], Phase.WAITING),
    37: Phase.LIMIT,
    44: Phase.TIMEOUT,
    **dict.fromkeys([46, 47, 52], Phase.OUT_OF_MEMORY),
}


class GridEngineCommands(Scheduler):
    """No array can be too large for max_jobs or max_u_jobs, which count it as one job."""

    job_id_pattern = r"\d{1,20}"
    programs = ("qsub", "qstat", "qdel", "qhold", "qrls")
    lists_ended_jobs = False
    # Exit status 99 would run the job again, and 100 would leave it in the queue in an error state.
    wrapper_header = """\
jg_id=$JOB_ID jg_own_id=$JOB_ID jg_task=${SGE_TASK_ID#undefined} jg_requeued=$RESTARTED jg_name=$JOB_NAME
jg_pose() {
    export JOB_NAME=$JOBGATE_JOB_NAME REQUEST=$JOBGATE_JOB_NAME REQNAME=$JOBGATE_JOB_NAME
    export JOB_SCRIPT=$jg_folder/script SGE_O_WORKDIR=$jg_submit_dir SGE_CWD_PATH=$PWD
    export SGE_STDIN_PATH=$jg_stdin_path SGE_STDOUT_PATH=$jg_stdout_path SGE_STDERR_PATH=$jg_stderr_path
}
jg_exit() { case $1 in 99 | 100) exit 1 ;; *) exit "$1" ;; esac; }"""

    def submit_command(self, *, name: str, sender: str, directives: Sequence[str], hold: bool) -> list[str]:
        asked = as_words(directives)
        ours = ["-N", name, "-ac", f"sender={sender}", "-cwd", "-o", LOG_FILE, "-j", "y", "-b", "n", "-S", "/bin/bash"]
        return ["qsub", *asked, *ours, "-C", "", "-terse", *(["-h"] if hold else [])]

    def read_receipt(self, answer: Answer) -> Receipt:
        ids = re.findall(r"^(\d{1,20})(?:\.\d+-\d+:\d+)?$", answer.text, re.MULTILINE)
        words = output_of(answer)
        if answer.status == 0 and ids:
            return Receipt(Result.SUBMITTED, id=ids[-1])
        if answer.status == 0 or answer.status > 128 or UNCLEAR.search(words):
            return Receipt(Result.UNKNOWN, words)
        if answer.status in (25, 126, 127) or PASSING.search(words):  # 25 is qsub's "try again"
            return Receipt(Result.DEFERRED, words, is_queue_full="allowed per cluster" in words)
        return Receipt(Result.REFUSED, words)

    def queue_command(self, users: Sequence[str]) -> str:
        qstat = shlex.join(["qstat", "-xml", "-s", "prs", "-u", ",".join(users)])
        return (
            f'(export LC_ALL=C; jg_xml=$({qstat}); jg_status=$?; printf "%s\\n" "$jg_xml"\n'
            f'if [[ $jg_xml == *">qw<"* ]]; then {disabled_queues_code(",".join(users))}\n'
            "fi 2>/dev/null; exit $jg_status)"
        )

    def read_queue(self, answer: Answer) -> list[Record]:
        document = re.search(r"<job_info\b.*</job_info>", answer.text, re.DOTALL)
        if answer.status != 0 or document is None:
            raise UnreadableOutput(f"qstat failed: {output_of(answer)}")
        try:
            # qstat writes the control characters of other jobs' names as they are, which XML forbids.
            root = ElementTree.fromstring(re.sub(r"[\x00-\x08\x0b-\x1f]", "", document[0]))
        except ElementTree.ParseError as error:
            raise UnreadableOutput(f"qstat printed broken XML: {error}") from error
        disabled = read_disabled_queues(answer.text[document.end() :])
        return [_queued(job, disabled) for job in root.iter("job_list")]

    def history_command(self, user: str, names: Sequence[str], days: int) -> str:
        # Each call reads the whole accounting file, so one call serves all names. `-d` would hide the records of
        # failed nodes and failed starts, which have no start time.
        qacct = ["qacct", "-o", user, "-j", names[0] if len(names) == 1 else "jg-*"]
        keep_named = ["awk", "-v", f"names={' '.join(names)}", KEEP_NAMED]
        return _piped(qacct, keep_named)

    def history_by_id_command(self, user: str, names: Mapping[str, str], days: int) -> str:
        qacct = ["qacct", "-o", user, "-j", "*"]
        rename = ["awk", "-v", f"names={' '.join(f'{job_id} {name}' for job_id, name in names.items())}", RENAME_BY_ID]
        return _piped(qacct, rename)

    def read_history(self, answer: Answer) -> list[Record]:
        if answer.status != 0 and not re.search(r"job name \S+ not found", answer.text):
            raise UnreadableOutput(f"qacct failed: {output_of(answer)}")
        blocks = re.split(r"^=+$", answer.text, flags=re.MULTILINE)
        entries = (dict(re.findall(r"^(\w+) +(.*?) *$", block, re.MULTILINE)) for block in blocks)
        try:
            return [_accounted(entry) for entry in entries if _is_ours(entry)]
        except (KeyError, ValueError, IndexError) as error:
            raise UnreadableOutput(f"qacct printed a record of an unknown form: {error!r}") from error

    def action_command(self, action: JobAction, *, name: str, user: str, job_id: str = "") -> str:
        # Given a name, these act on the caller's own jobs only.
        return shlex.join([ACTIONS[action], name])

    def action_by_id_command(self, action: JobAction, job_id: str, *, user: str, tasks: Sequence[int] = ()) -> str:
        return shlex.join([ACTIONS[action], *([f"{job_id}.{task}" for task in tasks] or [job_id])])

    def walltime_command(self, job_id: str, *, user: str, directives: Sequence[str]) -> str:
        # qalter replaces the whole list. It refuses to change the h_rt of a job that runs.
        resources = [word for directive in directives if directive.startswith("-l ") for word in as_words([directive])]
        return shlex.join(["qalter", *resources, job_id])

    def remove_command(self, job_id: str, *, name: str, user: str) -> str:
        return shlex.join(["qdel", job_id])

    def rename_command(self, job_id: str, *, name: str, folder: str) -> str:
        where = f"$(qstat -j {shlex.quote(job_id)} | sed -n 's/^sge_o_workdir: *//p')"
        return f'[ "{where}" -ef {shlex.quote(folder)} ] && qalter -N {name} {shlex.quote(job_id)}'

    def defaults_command(self) -> str:
        return f"{timeout(0.4)} qconf -sconf"

    def read_defaults(self, answer: Answer) -> dict[str, QueueDefaults]:
        """Return only the limit on arrays: a job gets no memory or slots here that it did not ask for."""
        if not (found := re.search(r"^max_aj_tasks +(\d{1,10}) *$", answer.text, re.MULTILINE)):
            raise UnreadableOutput(f"qconf failed: {output_of(answer)}")
        return {ALL_QUEUES: QueueDefaults(most_tasks=int(found[1]) or None, most_tasks_setting="max_aj_tasks")}


def _piped(qacct: list[str], awk: list[str]) -> str:
    records = f"{timeout(0.5)} {shlex.join(qacct)} {ONLY_MASTER_TASKS}"
    return f"(set -o pipefail; export LC_ALL=C; {records} | {shlex.join(awk)})"


def _text(job: ElementTree.Element, name: str) -> str:
    return (job.findtext(name) or "").strip()


def _queued(job: ElementTree.Element, disabled: Mapping[str, list[str]]) -> Record:
    state = _text(job, "state")[:40]
    if "E" in state:
        phase = Phase.WAITING
        why = f"Grid Engine could not start it and has put it into an error state ({state})."
    elif set(state) & set("rtsST"):
        phase = Phase.RUNNING
        why = ""
    elif "h" in state:
        phase = Phase.HELD
        why = "It is on hold until it is released."
    elif "q" in state:
        phase = Phase.WAITING
        why = "It waits for its turn and for free GPUs, cores and memory."
        if queues := disabled.get(_text(job, "JB_job_number")):
            why = f"Every queue that it could run in is disabled: {', '.join(queues)}. It starts once one is enabled."
    else:
        phase = Phase.UNKNOWN
        why = ""
    return Record(
        name=_text(job, "JB_name"),
        user=_text(job, "JB_owner"),
        id=_text(job, "JB_job_number")[:20],
        phase=phase,
        raw=state,
        tasks=task_ranges(_text(job, "tasks")),
        restarts=int("R" in state),
        nodes=_text(job, "queue_name").partition("@")[2],
        why=why,
        hopeless="E" in state,
    )


def _is_ours(entry: dict[str, str]) -> bool:
    is_master_task = entry.get("pe_taskid", "NONE") == "NONE"
    return is_master_task and bool(re.fullmatch(NAME_PATTERN, entry.get("jobname", "")))


def _accounted(entry: dict[str, str]) -> Record:
    # Dates differ between variants and carry no zone, so the wrapper's times are used instead.
    failed = int(entry["failed"].split()[0])
    status = int(entry["exit_status"].split()[0])
    phase = FAILURES.get(failed, Phase.NEVER_STARTED)
    if phase is Phase.CANCELLED and status != 137:
        phase = Phase.EXITED
    return Record(
        name=entry["jobname"],
        user=entry["owner"],
        id=entry["jobnumber"][:20],
        phase=phase,
        raw=f"failed {' '.join(entry['failed'].split())[:100]}, exit_status {status}",
        tasks=task_ranges(entry.get("taskid", "")),
        # `failed` can be set while exit_status is 0.
        exit_code=status if phase is Phase.EXITED and (status or not failed) else None,
        seconds_run=float(entry["ru_wallclock"].rstrip("s")),
    )
