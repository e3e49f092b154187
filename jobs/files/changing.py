"""Making folders, and moving, copying and deleting."""

from typing import Annotated

from pydantic import Field, WrapValidator

from accounts.models import Account, User
from jobs.files.entries import Entry
from jobs.files.paths import AnyPath, InnerPath, as_bytes
from jobs.files.places import TREE_SECONDS, step, writable
from jobs.files.repacking import MAX_MEMBERS
from jobs.files.room import room_in
from sites.validation import Strict, unless_enough_problems


class NewFolder(Strict):
    path: AnyPath


class Move(Strict):
    source: InnerPath
    target: Annotated[InnerPath, Field(description="The new name itself, not a folder to put it in.")]
    overwrite: bool = Field(default=False, description="Replace a file. A folder is never replaced.")


class Copy(Strict):
    source: AnyPath
    target: Annotated[AnyPath, Field(description="The new name itself, not a folder to put it in.")]
    overwrite: bool = Field(default=False, description="Replace a file, or merge into a folder.")
    only: list[Annotated[InnerPath, WrapValidator(unless_enough_problems)]] | None = Field(
        default=None,
        max_length=MAX_MEMBERS,
        description="The files to take, from `source`. Those that are not there are left out.",
    )


def make_folder(*, account: Account, user: User, path: str) -> tuple[Entry, bool]:
    """Also say whether it is new."""
    with step(writable(account, user), "jg_make_folder", path) as making:
        is_new = making.hear() == "new"
        return making.hear_entry(), is_new


def delete(*, account: Account, user: User, path: str, recursive: bool) -> None:
    with room_in(account) as room, step(writable(account, user), "jg_delete", path, recursive) as deleting:
        deleting.hear()
        deleting.stream.patience = TREE_SECONDS
        room.used = -deleting.hear_numbers(1)[0]


def move(*, account: Account, user: User, order: Move) -> Entry:
    with step(writable(account, user), "jg_move", order.source, order.target, order.overwrite) as moving:
        moving.hear()
        moving.path, moving.stream.patience = order.target, TREE_SECONDS
        return moving.hear_entry()


def copy(*, account: Account, user: User, order: Copy) -> Entry:
    only = b"".join(as_bytes(name) + b"\0" for name in dict.fromkeys(order.only or []))
    words = (order.source, order.target, order.overwrite, None if order.only is None else len(only))
    with room_in(account) as room, step(writable(account, user), "jg_copy", *words) as copying:
        copying.hear()
        copying.path, copying.stream.patience = order.target, TREE_SECONDS
        copying.stream.send(only)
        room.claim(*copying.hear_numbers(1))
        copying.stream.send(b"\n")
        entry = copying.hear_entry()
        room.used = room.claimed
        return entry
