"""The account's file `hints`, to which its jobs add a line when they start, end or submit a job.

A hint only makes the gateway look. Jobs can write anything there, and on NFS a line may get lost.
"""

import re
import shlex
from collections.abc import Sequence
from enum import StrEnum
from uuid import UUID

FILE = "hints"
READS_PER_SECOND = 4
MOST_CHARACTERS = 64 << 10


class Hint(StrEnum):
    STARTED = "started"
    ENDED = "ended"
    CHANGED = "changed"  # the gateway has cancelled, held or released the job
    CHILD = "child"  # there is something new in `children/`


def hint_command(account_folder: str, job_id: str, hint: Hint) -> str:
    file = shlex.quote(f"{account_folder}/{FILE}")
    return f"[ -p {file} ] || echo {hint} {job_id} >>{file}"


def wait_command(account_folders: Sequence[str], seconds: float) -> str:
    """Build the command that takes the hints out of the files as soon as there are some. It starts no program.

    It opens each file anew, since NFS would answer a `stat` from its cache for up to a minute.
    """
    files = shlex.join(f"{folder}/{FILE}" for folder in account_folders)
    return f"""(umask 077; exec 7<> <(:)
for file in {files}; do [ -e "$file" ] || : >>"$file"; done
for ((round = 0; round < {max(1, round(seconds * READS_PER_SECOND))}; round++)); do
    read -rt {1 / READS_PER_SECOND} -u 7
    for file in {files}; do
        text=
        [ ! -f "$file" ] || read -rt 1 -N {MOST_CHARACTERS} text <"$file"
        [ -z "$text" ] || {{ : >"$file"; echo "$text"; has_found=yes; }}
    done
    [ -z "$has_found" ] || break
done) 2>/dev/null"""


def read_hints(text: str) -> list[tuple[Hint, UUID]]:
    """Return each hint with the id of its job. That of a child has its account's."""
    lines = re.findall(
        rf"^({'|'.join(Hint)}) ([0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}})$", text, re.MULTILINE
    )
    return [(Hint(word), UUID(row_id)) for word, row_id in lines]
