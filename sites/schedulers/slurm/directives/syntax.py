"""sbatch's way of writing options and their values."""

import math
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

from core.codes import InputCode
from core.validation import LARGEST, BadValue, nearest, quote_value
from sites.codes import AdviceCode
from sites.directives.lines import Line, Word
from sites.directives.parsed import UNLIMITED, Signal, read_count, unreadable
from sites.schedulers.slurm.directives import option_tables as table
from sites.specs.diagnostics import Diagnostics

WORD_PIECES = re.compile(r"""\\(.?)|"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^\s\\"'#]+)|(\s+)|(.)""", re.ASCII)


_FROM_ELSEWHERE = {
    "walltime": "time",
    "memory": "mem",
    "queue": "partition",
    "cpus": "cpus-per-task",
    "name": "job-name",
}
MAX_HOSTS = 10_000
_SIGNALS = {"1": "HUP", "2": "INT", "3": "QUIT", "10": "USR1", "12": "USR2", "15": "TERM"}


class Option(NamedTuple):
    name: str  # the long one, in full
    value: str
    line: int


def options(words: list[Word], found: Diagnostics, plugin_options: Collection[str] = ()) -> list[Option]:
    result: list[Option] = []
    rest = deque(words)
    while rest and not found.hopeless:
        word = rest.popleft()
        try:
            if word.text.startswith("--") and word.text[2:].partition("=")[0] in plugin_options:
                result.append(_plugin_option(word, rest))
            else:
                result += _options_in(word, rest)
        except BadValue as bad:
            found.error(bad.code, word.line, bad.detail, bad.fix)
            while rest and rest[0].line == word.line and not rest[0].text.startswith("-"):
                rest.popleft()
    return result


def _plugin_option(word: Word, rest: deque[Word]) -> Option:
    """Read a plugin's option.

    Only the plugin knows whether its option takes a value, so any that follows on the line is taken for one.
    """
    name, equals, value = word.text[2:].partition("=")
    if not equals and rest and rest[0].line == word.line and not rest[0].text.startswith("-"):
        value = rest.popleft().text
    return Option(name, value, word.line)


def _options_in(word: Word, rest: deque[Word]) -> Iterator[Option]:
    if word.text.lower() in ("hetjob", "packjob", ":"):
        fix = "Send the parts as jobs of their own."
        raise BadValue("A job of several parts cannot be checked against a grant.", fix, InputCode.OPTION_REFUSED)
    if not word.text.startswith("-") or word.text in ("-", "--"):
        fix = "Put # before a comment, quotes round a value with spaces, and no spaces round =."
        raise BadValue(f"{quote_value(word.text)} is not an option.", fix, InputCode.UNKNOWN_OPTION)
    if word.text.startswith("--"):
        given, equals, value = word.text[2:].partition("=")
        name = _long_name(given)
        if equals and name in table.WITHOUT_VALUE:
            raise BadValue(f"--{name} takes no value.", f"Write just --{name}.")
        yield Option(name, value if equals else _next_value(name, word, rest), word.line)
        return
    for index, letter in enumerate(word.text[1:], 2):
        if letter not in table.SHORT:
            raise _unknown(word.text)
        name = table.SHORT[letter]
        if name not in table.WITHOUT_VALUE:
            yield Option(name, word.text[index:] or _next_value(name, word, rest), word.line)
            return
        yield Option(name, "", word.line)


def _next_value(name: str, word: Word, rest: deque[Word]) -> str:
    if name in table.WITHOUT_VALUE or name in table.OPTIONAL_VALUE:
        return ""
    if not rest or (rest[0].line != word.line and rest[0].text.startswith("-")):
        raise BadValue(f"--{name} has no value.", f"Write --{name}=VALUE, or remove it.")
    if rest[0].text == "=":
        raise BadValue(f"There are spaces round the = of --{name}.", f"Write --{name}=VALUE.")
    return rest.popleft().text


def _long_name(given: str) -> str:
    if given in table.NAMES:
        return table.NAMES[given]
    matches = sorted({name for spelling, name in table.NAMES.items() if spelling.startswith(given)})
    if len(matches) > 1:
        fix = f"Write one of them out: {', '.join(f'--{name}' for name in matches[:8])}."
        raise BadValue(f"{quote_value(f'--{given}')} is short for several options.", fix, InputCode.UNKNOWN_OPTION)
    if not matches:
        raise _unknown(f"--{given}")
    return matches[0]


def _unknown(given: str) -> BadValue:
    bare = given.lstrip("-").partition("=")[0]
    match = _FROM_ELSEWHERE.get(bare) or nearest(bare, table.NAMES, cutoff=0.6)
    fix = f"Use --{match}, if that is what you meant." if match else "Remove it."
    return BadValue(f"sbatch has no option {quote_value(given)}.", fix, InputCode.UNKNOWN_OPTION)


def read_time(value: str) -> int:
    """Parse M, M:S, H:M:S, D-H, D-H:M or D-H:M:S into seconds."""
    if value.lower() in ("-1", "infinite", "unlimited"):
        return UNLIMITED
    if not (found := re.fullmatch(r"(?:(\d{1,9})-)?(\d{1,9}(?::\d{1,9}){0,2})", value, re.ASCII)):
        raise unreadable(value, "a time for sbatch", "90 (minutes), 1:30:00 or 2-12 (days and hours)")
    parts = [int(part) for part in found[2].split(":")]
    units = (3600, 60, 1) if found[1] or len(parts) == 3 else (60, 1)
    seconds = int(found[1] or 0) * 86400 + sum(part * unit for part, unit in zip(parts, units, strict=False))
    return min(math.ceil(seconds / 60) * 60, UNLIMITED) or UNLIMITED


def read_size(value: str) -> int:
    """Parse a size into MiB, which is also what a bare number means."""
    if not (found := re.fullmatch(r"([0-9]{1,15})(?:([kmgt])(?:i?b)?)?", value.lower())):
        raise unreadable(value, "a size for sbatch", "16G or 1500M, in whole numbers")
    return min(math.ceil(int(found[1]) * 1024 ** "kmgt".index(found[2] or "m") / 1024), LARGEST)


def read_gpus(value: str) -> tuple[str | None, int]:
    """Parse [TYPE:]COUNT, or TYPE alone for one."""
    model, _, count = value.rpartition(":")
    if not model and re.fullmatch(r"[\w.-]*[A-Za-z][\w.-]*", count):
        return count, 1
    if not re.fullmatch(r"[\w. -]*", model):
        raise unreadable(value, "a number of GPUs of one type", "2 or v100:2")
    return model or None, read_count(count, least=0)


def read_hosts(value: str) -> list[str]:
    """Expand a list such as `gpu[01-04,07],big1`. With a slash it would name a file, which is not read."""
    entry = r"(?:[\w.-]|\[\d{1,9}(?:-\d{1,9})?(?:,\d{1,9}(?:-\d{1,9})?)*+\])++"
    if len(value) > 1000 or not re.fullmatch(rf"{entry}(?:[, ]++{entry})*+,?", value, re.ASCII):
        raise unreadable(value, "a list of nodes", "gpu01 or gpu[01-04,07]")
    hosts: list[str] = []
    for name in re.findall(entry, value):
        texts = re.split(r"\[.*?\]", name)
        lists = [_ranges(each) for each in re.findall(r"\[(.*?)\]", name)]
        count = math.prod(sum(len(numbers) for numbers, _ in ranges) for ranges in lists)
        if not 0 < count <= MAX_HOSTS - len(hosts):
            raise unreadable(value, f"a list of 1 to {MAX_HOSTS} nodes", "gpu[01-04]")
        choices = ([f"{number:0{width}}" for numbers, width in ranges for number in numbers] for ranges in lists)
        hosts += ["{}".join(texts).format(*numbers) for numbers in product(*choices)]
    return hosts


def _ranges(text: str) -> list[tuple[range, int]]:
    """Read `01-04,7` as ranges, each with the width of its numbers."""
    bounds = (part.split("-") for part in text.split(","))
    return [(range(int(each[0]), int(each[-1]) + 1), len(each[0])) for each in bounds]


def read_signal(value: str) -> Signal:
    if not (found := re.fullmatch(r"(?:[BR]{1,2}:)?(?:SIG)?([A-Z0-9]{1,6})(?:@([0-9]{1,5}))?", value.upper())):
        raise unreadable(value, "a signal and a time", "B:USR1@60")
    return Signal(_SIGNALS.get(found[1], found[1]), int(found[2] or 60))


def sbatch_lines(script: str, found: Diagnostics) -> list[Line]:
    """Find the directives. sbatch reads up to the first command, and only lines that start with exactly #SBATCH."""
    lines = []
    first_command = None
    for number, line in enumerate(script.split("\n"), 1):
        bare = line.lstrip()
        if not bare.startswith("#"):
            first_command = first_command or (number if bare else None)
        elif bare[:7].upper() == "#SBATCH":
            if first_command:
                detail = f"sbatch stops reading directives at the first command, on line {first_command}."
                found.warn(AdviceCode.DIRECTIVE_IGNORED, number, detail, "Move this line above it.")
            elif not line.startswith("#SBATCH"):
                detail = "sbatch reads only lines that start with #SBATCH, in capitals and not indented."
                found.warn(AdviceCode.DIRECTIVE_IGNORED, number, detail, "Start the line with exactly #SBATCH.")
            else:
                lines.append(Line(number, line[7:]))
    return lines
