"""The shell code that brings `agent/` to a job's folder and starts it."""

import hashlib
import io
import shlex
from base64 import b64encode
from functools import cache
from importlib.resources import files
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from core.codes import InputCode
from core.errors import Problem, Refusal

MOST_COMMAND_BYTES = 64 << 10
FIND_PYTHON = files(__package__).joinpath("python.sh").read_text()


@cache
def _archive() -> bytes:
    modules = (file for file in files(__package__).joinpath("agent").iterdir() if file.name.endswith(".py"))
    sources = {f"agent/{file.name}": file.read_text() for file in modules}
    sources["__main__.py"] = "from agent.main import main\n\nmain()\n"
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name in sorted(sources):
            archive.writestr(ZipInfo(name), sources[name], ZIP_DEFLATED)
    return buffer.getvalue()


def write_agent() -> str:
    """Build the code that writes the agent into `$jg_folder`, and sets `jg_agent` to its path.

    Each version has its own name, so that a job that outlives an upgrade keeps the one that it is running.
    """
    return (
        f"jg_agent=$jg_folder/launch.agent-{hashlib.sha256(_archive()).hexdigest()[:12]}; "
        f'[ -f "$jg_agent" ] || {{ base64 -d >"$jg_agent.$$" <<<{b64encode(_archive()).decode()} && '
        'mv "$jg_agent.$$" "$jg_agent"; }'
    )


def relay_script(folder: str, task: int | None) -> str:
    """Build the script for the login host that reads a request, prints one line of JSON, and then carries SSH."""
    return f"""{FIND_PYTHON}
jg_folder={shlex.quote(folder)}
cd "$jg_folder" && {{ {write_agent()}; }} || {{ echo '{{"error": "The folder of the job cannot be written."}}'; exit; }}
jg_python "$jg_agent" relay '{"" if task is None else task}'
echo '{{"error": "The login host lacks python3."}}'"""


def session_command(session: str, code: str) -> str:
    """Build the SSH command that runs bash code in the job's environment. `session` is from the job's answer."""
    return f"exec bash --norc {shlex.quote(session)} {b64encode(code.encode()).decode()}"


def require_short(command: str) -> str:
    """Refuse a command that, in Base64, would not fit the kernel's limit for one argument."""
    if len(command.encode()) > MOST_COMMAND_BYTES:
        fix = "Put it into a file in the workspace."
        raise Refusal(Problem(InputCode.INVALID_VALUE, "The command is larger than 64 KiB.", fix, "command"))
    return command
