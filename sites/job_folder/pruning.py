"""Leaving an ended job's outcome in place of its run lock, where a gateway that has forgotten it will find it.

No wrapper has that for an id, so none can run the job again.
"""

import shlex

PRELUDE = r"""
jg_enter() { [ $SECONDS -lt 5 ] && [ ! -L "$1" ] && { [ -d "$1" ] || mkdir -m 700 "$1"; } && cd "$1"; }
# By a rename, so that the lock is never free.
jg_replace_lock() { ln -sfn "$1" claim.new && mv -fT claim.new claim; }
jg_remove() { timeout 10 find . -mindepth 1 -maxdepth 1 ! -name claim "$@" -exec rm -rf {} +; }

# jg_prune FOLDER OUTCOME. The output goes first, as a full disk has no room for the link, and the markers go last.
jg_prune() (
    jg_enter "$1" || exit
    jg_remove ! -name 'attempt-*'
    jg_replace_lock "$2" && jg_remove
)

# jg_seal FOLDER OUTCOME removes nothing, and leaves the run lock of a job that ran.
jg_seal() (
    jg_enter "$1" || exit
    ln -sn "$2" claim 2>/dev/null || { [ -L claim ] && [ "$(readlink claim)" != nobody ]; } || jg_replace_lock "$2"
)
SECONDS=0"""


def prune_command(folder: str, outcome: str, *, even_if_absent: bool) -> str:
    command = shlex.join(["jg_prune", folder, outcome])
    return command if even_if_absent else f"[ ! -e {shlex.quote(folder)} ] || {command}"


def seal_command(folder: str, outcome: str) -> str:
    return shlex.join(["jg_seal", folder, outcome])
