"""The paths in directives: working folders and output files, which must stay inside the workspace, and input."""

import posixpath
import re
from dataclasses import dataclass

from sites.codes import InputCode
from sites.validation import BadValue, shown

MAX_PATH = 1000

_ABSOLUTE = re.compile(r"/|~(/|$)|\$\{*HOME\b")
_SLURM_NUMBERS = {"j": "job_id", "J": "job_id", "A": "array_id", "a": "task_id", "b": "task_digit", "r": "restarts"}
_SLURM_TEXTS = {"u": "user", "N": "node", "S": "sluid"}
_SLURM_CONSTANTS = {"n": 0, "t": 0}
_NO_TASK = 4294967294  # Slurm's %a outside an array
_SGE = {"JOB_ID": "array_id", "TASK_ID": "task_id", "USER": "user", "HOSTNAME": "node", "HOME": "home"}


@dataclass(frozen=True)
class FileNaming:
    """What the placeholders in a job's file names depend on."""

    dialect: str
    job_name: str
    is_array: bool

    def default_log(self, stream: str) -> str:
        """Return the name that the scheduler gives a stream's file, in its own notation."""
        if self.dialect == "slurm":
            return f"slurm-{'%A_%a' if self.is_array else '%j'}.{stream[3:]}"
        return f"$JOB_NAME.{stream[3]}$JOB_ID" + (".$TASK_ID" if self.is_array else "")

    def without_host(self, path: str) -> str:
        """qsub's paths may start with `HOST:`."""
        return re.sub(r"^[\w.-]*:", "", path) if self.dialect == "sge" else path

    def pattern(self, path: str) -> str:
        """Turn the scheduler's placeholders into those of `Launch`."""
        name = _literal(self.job_name.replace("/", "_"))
        if self.dialect == "sge":
            path = re.sub("^~(?=/|$)", "$HOME", _literal(path))
            values = {variable: f"{{{field}}}" for variable, field in _SGE.items()} | {"JOB_NAME": name}
            return re.sub(rf"\$({'|'.join(values)})", lambda found: values[found[1]], path)
        if "\\" in path:  # it turns the placeholders off
            return _literal(re.sub(r"\\(\\?)", r"\1", path))
        return re.sub(r"%([0-9]{0,2})(.)", lambda found: self._slurm_value(found, name), _literal(path))

    def _slurm_value(self, found: re.Match[str], name: str) -> str:
        width, letter = min(int(found[1] or 0), 10), found[2]
        constants = _SLURM_CONSTANTS if self.is_array else _SLURM_CONSTANTS | {"a": _NO_TASK, "b": _NO_TASK % 10}
        if letter in constants:
            return str(constants[letter]).zfill(width)
        if letter in _SLURM_NUMBERS:
            return f"{{{_SLURM_NUMBERS[letter]}:0{width}d}}" if width else f"{{{_SLURM_NUMBERS[letter]}}}"
        if letter in _SLURM_TEXTS:
            return f"{{{_SLURM_TEXTS[letter]}}}"
        return {"x": name, "s": "batch", "%": "%"}.get(letter, found[0])


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def below_workspace(path: str, workspace: str | None) -> str | None:
    """Return the part of an absolute path that is below the workspace, or None if it leads elsewhere.

    A workspace's path ends with `ACCOUNT-ID/workspace`. Going by that end also finds it behind `~`, `$HOME`, `%u` or
    a link, none of which can be resolved here.
    """
    if not workspace:
        return None
    end = "/".join(workspace.split("/")[-2:])
    _, found, rest = f"{posixpath.normpath(path)}/".partition(f"/{end}/")
    if not found:
        return None
    return (rest if path.endswith("/") else rest.removesuffix("/")) or "."


def inside_workspace(path: str, folder: str = ".", workspace: str | None = None) -> str:
    """Make `path`, which is absolute or relative to `folder`, relative to the workspace."""
    require_short(path)
    below = below_workspace(path, workspace) if is_absolute(path) else None
    result = posixpath.normpath(below or posixpath.join(folder, path))
    if (is_absolute(path) and not below) or result.partition("/")[0] == "..":
        last = posixpath.basename(result).strip(".~") or "results"
        fix = f"Give a path relative to the workspace, such as {shown(last.replace('{', '').replace('}', ''))}."
        raise BadValue(f"{shown(path)} is outside the account's workspace.", fix, InputCode.PATH_OUTSIDE_WORKSPACE)
    return result


def require_short(path: str) -> None:
    if len(path) > MAX_PATH:
        raise BadValue(f"The path is longer than {MAX_PATH} characters.", "Shorten it.")


def output_pattern(path: str, stream: str, naming: FileNaming, workdir: str) -> str:
    """Turn an output path that is relative to `workdir` into a pattern that is relative to the workspace."""
    inside_workspace(path, workdir)
    if path.rpartition("/")[2] in ("", ".", ".."):
        if naming.dialect == "slurm":
            raise BadValue(
                f"{shown(path)} is a folder.", f"Name a file, such as {shown(posixpath.join(path, '%j.out'))}."
            )
        path = posixpath.join(path, naming.default_log(stream))
    # Once more, because the job's name may be `..`. The `./` keeps a name such as `~` from being taken for the home.
    return inside_workspace(f"./{naming.pattern(path)}", _literal(workdir))


def unexpanded_variable(path: str, dialect: str) -> str | None:
    """A variable in a directive's path that the scheduler takes for plain text."""
    expanded = ("JOB_NAME", *_SGE) if dialect == "sge" else ()
    return next((found for found in re.findall(r"\$\{?\w+\}?", path) if not found[1:].startswith(expanded)), None)


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
