"""What a script that was written for Grid Engine expects."""

import re
from pathlib import Path

from sites.directives.dialect import TASK_ID, Dialect, JobFacts
from sites.directives.lines import Line
from sites.directives.parsed import Requested
from sites.directives.paths import as_literal
from sites.profiles.model import Profile
from sites.schedulers.gridengine.directives.reader import QsubReader, read_qsub
from sites.schedulers.gridengine.directives.syntax import qsub_lines
from sites.schedulers.gridengine.settings import GridEngineSettings
from sites.specs.arrays import Array
from sites.specs.diagnostics import Diagnostics

_PLACEHOLDERS = {"JOB_ID": "array_id", "TASK_ID": "task_id", "USER": "user", "HOSTNAME": "node", "HOME": "home"}


class GridEngineDialect(Dialect):
    name = GridEngineSettings.key
    title = "Grid Engine"
    requeue_options = {"-r y": True, "-r n": False, "-r yes": True, "-r no": False}
    log_may_be_folder = True
    expanded_variables = ("JOB_NAME", *_PLACEHOLDERS)
    usual_placeholders = "$JOB_ID, $JOB_NAME or $TASK_ID"
    variable_pattern = re.compile(r"\b(?:SGE_[A-Z_]+|NSLOTS|NHOSTS|NQUEUES|PE_HOSTFILE)\b")
    commands = ("qsub", "qrsh", "qdel", "qstat", "qacct", "qalter", "qconf", "qhost")
    stand_ins = {"srun": Path(__file__).with_name("srun.sh").read_text()}
    job_id = '"$JOB_ID"'
    queue = '"$QUEUE"'

    def directive_lines(self, script: str, found: Diagnostics) -> list[Line]:
        return qsub_lines(script, found)

    def read(
        self, lines: list[Line], profile: Profile, native: Dialect, found: Diagnostics, chosen_queue: str | None
    ) -> Requested:
        return read_qsub(QsubReader(self, profile, native, found), lines, chosen_queue)

    def default_log(self, stream: str, *, is_array: bool) -> str:
        return f"$JOB_NAME.{stream[3]}$JOB_ID" + (".$TASK_ID" if is_array else "")

    def path_pattern(self, path: str, job_name: str, *, is_array: bool) -> str:
        path = re.sub("^~(?=/|$)", "$HOME", as_literal(path))
        values = {variable: f"{{{field}}}" for variable, field in _PLACEHOLDERS.items()} | {"JOB_NAME": job_name}
        return re.sub(rf"\$({'|'.join(values)})", lambda found: values[found[1]], path)

    def without_host(self, path: str) -> str:
        """Drop the `HOST:` with which qsub's paths may start."""
        return re.sub(r"^[\w.-]*:", "", path)

    def variables(self, job: JobFacts, native: Dialect) -> dict[str, object]:
        # Outside an array, Grid Engine sets these to this very word.
        undefined = dict.fromkeys(["SGE_TASK_ID", "SGE_TASK_FIRST", "SGE_TASK_LAST", "SGE_TASK_STEPSIZE"], "undefined")
        return {
            "JOB_ID": native.job_id,
            "JOB_NAME": '"$JOBGATE_JOB_NAME"',
            "QUEUE": native.queue,
            "TMPDIR": '"${TMPDIR:-/tmp}"',
            "NSLOTS": job.placement.cpus,
            "NHOSTS": job.placement.nodes,
            "SGE_O_WORKDIR": '"$jg_submit_dir"',
            "SGE_CWD_PATH": '"$PWD"',
            "SGE_STDOUT_PATH": '"$jg_stdout_path"',
            "SGE_STDERR_PATH": '"$jg_stderr_path"',
            "SGE_O_HOME": '"$HOME"',
            "SGE_GPU": '"${CUDA_VISIBLE_DEVICES-}"',
            **(self.array_variables(job.array) if job.array else undefined),
        }

    def array_variables(self, array: Array) -> dict[str, object]:
        values = {"ID": TASK_ID, "FIRST": array.ids[0], "LAST": array.ids[-1], "STEPSIZE": array.step or 1}
        return {f"SGE_TASK_{name}": value for name, value in values.items()}
