"""Which programs an account's login shell finds."""

import shlex
from collections.abc import Callable, Iterable, Mapping

from sites.ssh.framing import Answer

Run = Callable[[Mapping[str, str]], dict[str, Answer]]


def missing_programs(run: Run, programs: Iterable[str]) -> list[str]:
    found = run({name: shlex.join(["command", "-v", name]) for name in programs})
    return [name for name, answer in found.items() if answer.status != 0]
