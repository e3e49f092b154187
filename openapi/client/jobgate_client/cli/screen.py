"""Text for a terminal. What comes from the gateway or a job was written by others, and must not steer it."""

import codecs
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from jobgate_client.models import Problem

# Control characters, those that reorder a line, and the stand-ins for bytes that are not UTF-8.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_IN_LOG = r"(\x1b\[[0-9;]*m|[\t\n\r])|\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x1f\x7f-\x9f]"
_UNFINISHED = r"\x1b(\[[0-?]{0,40})?\Z"


def printable(text: object) -> str:
    return re.sub(_UNPRINTABLE, "?", re.sub(r"[\t\n]", " ", str(text)))


def say(text: str) -> None:
    """Print a message on standard error. Standard output is kept for results."""
    print(printable(text), file=sys.stderr)


def say_problems(kind: str, problems: "Iterable[Problem]", script: Sequence[str] = ()) -> None:
    for problem in problems:
        place = f"line {problem.line}: " if problem.line else f"{problem.field}: " if problem.field else ""
        say(f"{kind}[{problem.code}]: {place}{problem.detail}")
        if problem.line and problem.line <= len(script):
            say(f"  {problem.line:>4} | {script[problem.line - 1].rstrip()[:160]}")
        say(f"  fix: {problem.fix}")


class LogScreen:
    """A pipe or file gets a log's exact bytes. A terminal gets its text, colours and carriage returns only."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.held = ""
        self.is_coloured = False
        self.is_mid_line = False
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def write(self, piece: bytes) -> None:
        if self.file.isatty():
            text = self.held + self.decoder.decode(piece)
            cut = unfinished.start() if (unfinished := re.search(_UNFINISHED, text)) else len(text)
            text, self.held = re.sub(_IN_LOG, r"\1", text[:cut]), text[cut:]
            self.is_coloured |= "\x1b" in text
            self.is_mid_line = not text.endswith("\n") if text else self.is_mid_line
            self.file.write(text)
        else:
            self.file.buffer.write(piece)
        self.file.flush()

    def close(self) -> None:
        if self.is_coloured:
            self.file.write("\x1b[0m")
        if self.is_mid_line:
            self.file.write("\n")
        self.file.flush()
