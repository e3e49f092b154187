"""qsub's way of writing options and their values."""

import math
import re
from collections import deque
from decimal import Decimal
from typing import NamedTuple

from core.codes import InputCode
from core.validation import LARGEST, BadValue, nearest, quote_value
from sites.codes import AdviceCode
from sites.directives.lines import DASHES, Line, Word
from sites.directives.parsed import UNLIMITED, unreadable
from sites.directives.reader import refusal
from sites.schedulers.gridengine.directives import option_tables as table
from sites.specs.diagnostics import Diagnostics

WORD_PIECES = re.compile(r"""()"([^"]*)"|'([^']*)'|([^\s"'#]+)|(\s+)|(.)""", re.ASCII)


_BYTES = {"": 1} | {
    letter: base**power for letters, base in (("kmgt", 1000), ("KMGT", 1024)) for power, letter in enumerate(letters, 1)
}


class Option(NamedTuple):
    name: str
    arguments: list[str]
    line: int


def options(words: list[Word], found: Diagnostics) -> list[Option]:
    result: list[Option] = []
    rest = deque(words)
    while rest and not found.hopeless:
        word = rest.popleft()
        try:
            result.append(Option(word.text, _arguments(word, rest), word.line))
        except BadValue as bad:
            found.error(bad.code, word.line, bad.detail, bad.fix)
            while rest and rest[0].line == word.line and not rest[0].text.startswith("-"):
                rest.popleft()
    last_clear = max((index for index, option in enumerate(result) if option.name == "-clear"), default=-1)
    return result[last_clear + 1 :]


def _arguments(word: Word, rest: deque[Word]) -> list[str]:
    name = word.text
    if name in table.REFUSED:
        raise refusal(name, *table.REFUSED[name])
    if name not in table.UNDERSTOOD and name not in table.HARMLESS:
        raise _unknown(name)
    count = table.UNDERSTOOD.get(name, 1)
    if name == "-binding" and rest and rest[0].text in ("env", "pe", "set"):
        count = 2
    if len(rest) < count or any(rest[index].line != word.line for index in range(count)):
        raise BadValue(f"{name} lacks a value.", "Add it on the same line, or remove the option.")
    arguments = [rest.popleft().text for _ in range(count)]
    while name in ("-l", "-q", "-v", "-m", "-M") and rest and rest[0].line == word.line and rest[0].text[:1] != "-":
        arguments.append(rest.popleft().text)  # a list may go on after a space
    return arguments


def _unknown(name: str) -> BadValue:
    if not name.startswith("-"):
        fix = "Put # before a comment, and quotes round a value with spaces."
        return BadValue(f"{quote_value(name)} is not an option.", fix, InputCode.UNKNOWN_OPTION)
    match = nearest(name, [*table.UNDERSTOOD, *table.HARMLESS], cutoff=0.7)
    if name[:2] in table.UNDERSTOOD and not match:
        match = f"{name[:2]} and a space before its value"
    fix = f"Use {match}, if that is what you meant." if match else "Remove it."
    return BadValue(f"qsub has no option {quote_value(name)}.", fix, InputCode.UNKNOWN_OPTION)


def read_time(value: str) -> int:
    """Parse seconds, or H:M:S, in which any part may be empty."""
    if value.lower() == "infinity":
        return UNLIMITED
    if not (found := re.fullmatch(r"(?:([0-9]{0,9}):([0-9]{0,9}):)?([0-9]{0,12})", value)) or not value:
        raise unreadable(value, "a time for qsub", "1:30:00 or 5400 (seconds)")
    hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return min(hours * 3600 + minutes * 60 + seconds, UNLIMITED) or UNLIMITED


def read_size(value: str) -> int:
    """Parse a size into MiB. G counts in 1024s, g in 1000s, and a bare number is bytes."""
    found = re.fullmatch(r"([0-9]{1,18}\.?[0-9]{0,9}|\.[0-9]{1,9})(?:([kmgtKMGT])[bB]?)?", value)
    if not found or not Decimal(found[1]):
        raise unreadable(value, "a size for qsub", "16G or 500M")
    return min(math.ceil(Decimal(found[1]) * _BYTES[found[2] or ""] / 2**20), LARGEST)


def read_yes(value: str) -> bool:
    if value.lower() not in ("y", "yes", "n", "no", "true", "false", "1", "0"):
        raise unreadable(value, "yes or no", "y")
    return value.lower() in ("y", "yes", "true", "1")


def qsub_lines(script: str, found: Diagnostics) -> list[Line]:
    """Find the directives.

    qsub reads #$ lines anywhere. One such as `#$HOME/bin/old` is a command that was commented out.
    """
    lines = []
    without_option = []
    for number, line in enumerate(script.split("\n"), 1):
        if "#$" not in line or not (directive := re.match(r"(\s*+)#\$(\s*+([^#]).*)", line)):
            continue
        if directive[3] not in "-" + DASHES:
            without_option += [] if directive[1] else [number]
        elif directive[1]:
            detail = "qsub reads only lines that start with #$, not indented ones."
            found.warn(AdviceCode.DIRECTIVE_IGNORED, number, detail, "Start the line with exactly #$.")
        else:
            lines.append(Line(number, directive[2]))
    for number in without_option if lines else []:
        detail = "The line starts with #$ but not with an option, so it is taken for a comment."
        found.warn(AdviceCode.DIRECTIVE_IGNORED, number, detail, "Add the option's hyphen, or a space after the #.")
    return lines
