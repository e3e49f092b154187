"""A workspace or a job's folder, and running one operation of the shell code in it."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from uuid import UUID

from accounts.grants.lifecycle import require_readable, why_unusable
from accounts.models import Account, User
from core.database import release_database
from core.errors import Conflict, Problem
from jobs.codes import FileCode
from jobs.files.entries import Entry, read_entry
from jobs.files.errors import refusal, unavailable
from jobs.files.limits import TRANSFERS
from jobs.files.paths import from_bytes
from sites import connections
from sites.ssh.errors import NoAnswer, SshError
from sites.ssh.streams import Stream

# Once an operation has answered, the file system is known to be alive, and a large tree may take its time.
TRANSFER_SECONDS = 120
TREE_SECONDS = 900

SHELL_CODE = "".join(
    re.sub(r"(?m)^ +|^ *#.*\n", "", files("jobs.files").joinpath(f"{name}.sh").read_text())
    for name in ("paths", "browse", "manage", "upload")
)

Word = str | int | bool | None


@dataclass(frozen=True)
class Folder:
    """`user` is who works there, and whose share of the site's transfers that takes."""

    account: Account
    user: User
    job_id: UUID | None = None
    follows_links_out: bool = False  # for reading a log that lies in a person's own folders

    def command(self, *words: Word) -> str:
        """Build the shell command. False and None become the empty word."""
        account = self.account
        enter = (
            "jg_enter",
            account.folder,
            str(self.job_id or ""),
            account.common_folder,
            account.is_teachers,
            self.follows_links_out,
        )
        lines = (("" if word is None or word is False else str(word) for word in line) for line in (enter, words))
        return "\n".join(map(shlex.join, lines))


@dataclass
class RemoteCall:
    """`path` is what a refusal, or an entry, is about."""

    stream: Stream
    path: str

    def hear(self) -> str:
        record = from_bytes(self.stream.read_until(b"\0"))
        if record.startswith("!"):
            raise refusal(record[1:], self.path)
        return record

    def hear_entry(self) -> Entry:
        return read_entry(self.hear(), self.path)

    def hear_numbers(self, count: int) -> list[int]:
        if not re.fullmatch(" ".join(["[0-9]{1,19}"] * count), record := self.hear()):
            raise NoAnswer("The cluster's answer cannot be read. It needs GNU coreutils.")
        return [int(word) for word in record.split()]


@contextmanager
def remote_call(
    place: Folder, function: str, path: str, *words: Word, wait_seconds: float = 0, in_kept_shell: bool = False
) -> Iterator[RemoteCall]:
    account = place.account
    _require_there(account)
    script = f"{SHELL_CODE}\n{place.command(function, path, *words)}"
    if wait_seconds:
        release_database()
    try:
        with (
            TRANSFERS.take(account, place.user, wait_seconds),
            connections.stream(account.site, account.unix_user, script, in_kept_shell=in_kept_shell) as stream,
        ):
            yield RemoteCall(stream, path)
    except SshError as error:
        raise unavailable(str(error)) from error


def writable(account: Account, user: User) -> Folder:
    require_readable(account)
    if problem := why_unusable(account):
        raise Conflict(problem)
    return Folder(account, user)


def _require_there(account: Account) -> None:
    require_readable(account)
    if not account.folder:
        fix = "Try again when the account is `active`."
        raise Conflict(Problem(FileCode.WORKSPACE_NOT_READY, "The account's workspace is not made yet.", fix))
