"""An interactive job's attempt: its folder is filled as any other's, and a terminal then runs `salloc` or `qrsh`."""

import shlex
from collections.abc import Sequence

from sites.job_folder.attempts import escaped

# The first line starts a watcher, which cancels the job unless it is told that the job has run and ended. So the GPU
# is freed by a hang-up, too, even if the gateway has died.
_TERMINAL = """
exec 7> >(trap '' HUP INT QUIT TSTP; read -r || {cancel} >/dev/null 2>&1)
trap : INT QUIT
cd {folder} && {command} 7>&-
jg_code=$?
ln -sn nobody claim 2>/dev/null && exit $((jg_code ? jg_code : 125)) # qrsh may say 0 of a job that never started
echo >&7
exit $jg_code
"""


def terminal_file(folder: str, attempt: int) -> str:
    return f"{folder}/attempt-{attempt}/terminal"


def prepare_command(
    folder: str, attempt: int, *, script: str, launch: str, secrets: str, command: Sequence[str], cancel: str
) -> str:
    """Build the command that fills an interactive job's folder.

    It prints `ready` if it has created the attempt marker.
    """
    whole = shlex.join([*command, "/bin/bash", f"{folder}/attempt-{attempt}/wrapper"])
    text = _TERMINAL.format(cancel=cancel, folder=shlex.quote(folder), command=whole)
    fill = shlex.join(["jg_fill", folder, str(attempt), *map(escaped, (script, launch, secrets)), ""])
    # The exports are a login shell's, which the terminal's shell is not.
    write = f"(unset TERM; export -p; printf %s {shlex.quote(text)}) >{shlex.quote(terminal_file(folder, attempt))}"
    return f"{fill} && {write} && echo ready"
