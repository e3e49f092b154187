"""A script's text: its line ends, its shebang, and the commands in it that policy cares about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMENT = re.compile(r"(?:^|\s)#.*")
_SEPARATOR = re.compile(r"[;&|()`]")
_LEADING_WORDS = {"if", "then", "else", "elif", "do", "!", "{"}


class Command(NamedTuple):
    line: int
    words: list[str]


def with_unix_lines(script: str) -> str:
    script = script.removeprefix("\ufeff")
    return script.replace("\r\n", "\n").removesuffix("\r") if "\n" in script.rstrip() else script.replace("\r", "\n")


def with_shebang(script: str, shell: str | None) -> str:
    """Give the script a shebang.

    `shell` is Grid Engine's -S. It stands in for a missing shebang, and for the customary but untrue /bin/sh.
    """
    shebang, _, rest = script.lstrip().partition("\n")
    if not shebang.startswith("#!") or not shebang[2:].strip():
        script = f"#!{shell or '/bin/bash'}\n{script}"
    elif shell and shebang[2:].strip() == "/bin/sh":
        script = f"#!{shell}\n{rest}"
    return script.lstrip().removesuffix("\n") + "\n"


def code_lines(script: str) -> Iterator[tuple[int, str]]:
    """Yield numbered lines without their comments. Quoting is not followed: this feeds advice, not a shell."""
    for number, line in enumerate(script.split("\n"), 1):
        if code := _COMMENT.sub("", line) if "#" in line else line:
            yield number, code


def commands_with(script: str, pattern: str) -> Iterator[Command]:
    """Yield the commands of those lines in which `pattern` occurs, but for ones that only print."""
    wanted = re.compile(pattern)
    if not wanted.search(script):
        return
    for number, code in code_lines(script):
        for command in _SEPARATOR.split(code) if wanted.search(code) else ():
            words = [word.strip("\"'") for word in command.split()]
            start = next((index for index, word in enumerate(words) if word not in _LEADING_WORDS), None)
            if start is not None and words[start] not in ("echo", "printf"):
                yield Command(number, words[start:])


def calls(script: str, *programs: str) -> Iterator[tuple[int, str]]:
    """Yield where one of the programs is named, also by its path, after `time`, or as a variable's value."""
    for command in commands_with(script, "|".join(programs)):
        names = {word.rpartition("/")[2].rpartition("=")[2].lstrip("\"'") for word in command.words}
        yield from ((command.line, program) for program in programs if program in names)


def without_sourcing(script: str, path: str) -> str:
    """Put `true` in the place of each command that sources or runs `path`, so that line numbers hold."""
    if path not in script:
        return script
    start = r"(^|[;&|({]|\b(?:then|else|do)(?=[ \t]))([ \t]*+)"
    command = rf"(?:(?:source|\.|bash|sh)[ \t]++)?([\"']?){re.escape(path)}\3(?=[\s;&|)>]|$)"
    return re.sub(start + command, r"\1\2true", script, flags=re.MULTILINE)
