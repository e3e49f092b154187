"""Several shell commands as one script, and their answers picked out from banners and rc-file noise."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

# All that the login shell sees, so it may be tcsh. It runs one script after another, each after a line with its length,
# and answers a length of 0 at once. `head` is quicker than bash's byte-wise reading of a pipe. A script that does not
# exit with SCRIPT_ENDED has been cut short, and ends the shell. `-t` overrides a TMOUT.
SCRIPT_ENDED = 42
FIXED_COMMAND = (
    "bash --norc -c 'while read -r -t 3600 jg_length; do [ $jg_length = 0 ] && echo jobgate is ready && continue; "
    f"""(eval "$(head -c "$jg_length")"); [ $? = {SCRIPT_ENDED} ] || exit; done'"""
)
PING = b"0\n"
PONG = b"jobgate is ready\n"
DEADLINE_SECONDS = 20  # unless the site's profile has another


def timeout(share: float) -> str:
    """Return the words that end a slow program after this share of the deadline, so that the others still answer."""
    return f"timeout $((${{jg_deadline:-{DEADLINE_SECONDS}}} * {round(100 * share)} / 100))"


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
        start = "trap '' HUP PIPE; exec </dev/null 2>/dev/null"
        script = f"{{ {start}\n{prelude}\n{divide} 0\n{body}{divide} end\nexit {SCRIPT_ENDED}\n}}"
        code = script.encode(errors="surrogateescape")
        self.script = b"%d\n%s" % (len(code), code)

    def read(self, output: bytes) -> dict[str, Answer]:
        _noise, _zero, *parts, _rest = self._divider.split(output)
        answers = map(Answer, map(int, parts[1::2]), parts[::2])
        return dict(zip(self._names, answers, strict=True))
