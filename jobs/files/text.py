"""Reading a file as text, to show it, edit it or submit it."""

import codecs
import io
from dataclasses import dataclass

from accounts.models import Account, User
from jobs.files.browse import open_file
from jobs.files.entries import Entry
from jobs.files.folders import Folder
from jobs.files.upload import Upload, receive


@dataclass(frozen=True)
class TextFile:
    entry: Entry
    text: str | None  # None if it is not UTF-8 text
    is_whole: bool

    @property
    def line_end(self) -> str | None:
        """Return the line end that the text has throughout, or None if it has several kinds."""
        text = self.text or ""
        if "\r" not in text:
            return "\n"
        return "\r\n" if text.count("\r") == text.count("\n") == text.count("\r\n") else None


def read_text(place: Folder, path: str, most_bytes: int) -> TextFile:
    """Read the start of a file."""
    with open_file(place, path) as file:
        data = b"".join(file.read(0, min(file.entry.size, most_bytes)))
    is_whole = file.entry.size <= most_bytes
    try:
        text = None if b"\0" in data else codecs.getincrementaldecoder("utf-8")().decode(data, final=is_whole)
    except UnicodeDecodeError:
        text = None
    return TextFile(file.entry, text, is_whole)


def write_text(*, account: Account, user: User, path: str, text: str, replaces: str) -> None:
    """Write a file, unless what is there is not the version `replaces`."""
    data = text.encode()
    upload = Upload(user, path, len(data), replaces=replaces)
    receive(account=account, upload=upload, start=0, end=len(data), read=io.BytesIO(data).read)
