"""Making folders, and moving, copying and deleting."""

from typing import Annotated

from pydantic import Field, WrapValidator

from accounts.models import Account, User
from core.validation import StrictModel, unless_enough_problems
from jobs.files.entries import Entry
from jobs.files.folders import TREE_SECONDS, remote_call, writable
from jobs.files.paths import AnyPath, InnerPath, as_bytes
from jobs.files.quota import room_in
from jobs.files.tar_filter import MAX_MEMBERS


class NewFolder(StrictModel):
    path: AnyPath


class Move(StrictModel):
    source: InnerPath
    target: Annotated[InnerPath, Field(description="The new name itself, not a folder to put it in.")]
    overwrite: bool = Field(default=False, description="Replace a file. A folder is never replaced.")


class Copy(StrictModel):
    source: AnyPath
    target: Annotated[AnyPath, Field(description="The new name itself, not a folder to put it in.")]
    overwrite: bool = Field(default=False, description="Replace a file, or merge into a folder.")
    only: list[Annotated[InnerPath, WrapValidator(unless_enough_problems)]] | None = Field(
        default=None,
        max_length=MAX_MEMBERS,
        description="The files to take, from `source`. Those that are not there are left out.",
    )


def make_folder(*, account: Account, user: User, path: str) -> tuple[Entry, bool]:
    """Make a folder. Return it, and whether it is new."""
    with remote_call(writable(account, user), "jg_make_folder", path) as making:
        is_new = making.hear() == "new"
        return making.hear_entry(), is_new


def delete(*, account: Account, user: User, path: str, recursive: bool) -> None:
    with room_in(account) as room, remote_call(writable(account, user), "jg_delete", path, recursive) as deleting:
        deleting.hear()
        deleting.stream.patience = TREE_SECONDS
        room.used = -deleting.hear_numbers(1)[0]


def move(*, account: Account, user: User, change: Move) -> Entry:
    with remote_call(writable(account, user), "jg_move", change.source, change.target, change.overwrite) as moving:
        moving.hear()
        moving.path = change.target
        moving.stream.patience = TREE_SECONDS
        return moving.hear_entry()


def copy(*, account: Account, user: User, change: Copy) -> Entry:
    only = b"".join(as_bytes(name) + b"\0" for name in dict.fromkeys(change.only or []))
    words = (change.source, change.target, change.overwrite, None if change.only is None else len(only))
    with room_in(account) as room, remote_call(writable(account, user), "jg_copy", *words) as copying:
        copying.hear()
        copying.path = change.target
        copying.stream.patience = TREE_SECONDS
        copying.stream.send(only)
        room.reserve(*copying.hear_numbers(1))
        copying.stream.send(b"\n")
        entry = copying.hear_entry()
        room.used = room.claimed
        return entry
