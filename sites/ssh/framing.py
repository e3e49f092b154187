"""Several shell commands as one script, and their answers picked out from banners and rc-file noise."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

# All that the login shell sees, so it may be tcsh. Reading by `cat` is quicker than bash's byte-wise reading of a pipe.
FIXED_COMMAND = """bash --norc -c 'eval "$(cat)"'"""


@dataclass(frozen=True)
class Answer:
    """A command's exit status, and its stdout and stderr together."""

    status: int
    data: bytes

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


class Frame:
    """The marker is random, so that nothing a job has written can pass for one."""

    def __init__(self, commands: Mapping[str, str], prelude: str = "") -> None:
        self._names = list(commands)
        marker = secrets.token_hex(8)
        self._divider = re.compile(rf"\n{marker} (\d+)\n".encode())
        self.end = f"\n{marker} end\n".encode()
        divide = f"printf '\\n{marker} %s\\n'"
        body = "".join(f"{{ {code}\n}} 2>&1; {divide} $?\n" for code in commands.values())
        # The braces make half a script a syntax error. The trap lets a whole one outlive its connection.
        script = f"{{ trap '' HUP PIPE; exec 2>/dev/null\n{prelude}\n{divide} 0\n{body}{divide} end\n}}"
        self.script = script.encode(errors="surrogateescape")

    def read(self, output: bytes) -> dict[str, Answer]:
        _noise, _zero, *parts, _rest = self._divider.split(output)
        answers = map(Answer, map(int, parts[1::2]), parts[::2])
        return dict(zip(self._names, answers, strict=True))
