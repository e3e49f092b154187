"""The paths in directives: working folders and output files, which mostly must stay in the workspace, and input."""

import posixpath
import re
from dataclasses import dataclass

from core.codes import InputCode
from core.validation import BadValue, quote_value
from sites.directives.dialect import Dialect

MAX_PATH = 1000

_ABSOLUTE = re.compile(r"/|~(/|$)|\$\{*HOME\b")


@dataclass(frozen=True)
class FileNaming:
    """What the placeholders in a job's file names depend on."""

    dialect: Dialect
    job_name: str
    is_array: bool

    def default_log(self, stream: str) -> str:
        return self.dialect.default_log(stream, is_array=self.is_array)

    def pattern(self, path: str) -> str:
        return self.dialect.path_pattern(path, as_literal(self.job_name.replace("/", "_")), is_array=self.is_array)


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
        fix = f"Give a path relative to the workspace, such as {quote_value(last.replace('{', '').replace('}', ''))}."
        raise BadValue(
            f"{quote_value(path)} is outside the account's workspace.", fix, InputCode.PATH_OUTSIDE_WORKSPACE
        )
    return f"./{result}" if result.partition("/")[0] == "~" else result  # a folder of that name is not the home


def require_short(path: str) -> None:
    if len(path) > MAX_PATH:
        raise BadValue(f"The path is longer than {MAX_PATH} characters.", "Shorten it.")


def output_pattern(path: str, stream: str, naming: FileNaming, workdir: str) -> str:
    """Turn an output path that is relative to `workdir` into a pattern that is relative to the workspace.

    If `workdir` is a person's own, and so starts with / or ~, the pattern is absolute.
    """
    is_own = workdir.startswith(("/", "~/")) or workdir == "~"
    require_short(path)
    if not is_own:
        inside_workspace(path, workdir)
    if path.rpartition("/")[2] in ("", ".", ".."):
        if not naming.dialect.log_may_be_folder:
            raise BadValue(
                f"{quote_value(path)} is a folder.",
                f"Name a file, such as {quote_value(posixpath.join(path, '%j.out'))}.",
            )
        path = posixpath.join(path, naming.default_log(stream))
    if is_own:
        return posixpath.join(re.sub("^~", "{home}", as_literal(workdir)), naming.pattern(path).removeprefix("./"))
    # Once more, because the job's name may be `..`. The `./` keeps a name such as `~` from being taken for the home.
    return inside_workspace(f"./{naming.pattern(path)}", as_literal(workdir))


def unexpanded_variable(path: str, expanded: tuple[str, ...] = ()) -> str | None:
    """Find a variable in a directive's path that the scheduler takes for plain text."""
    return next((found for found in re.findall(r"\$\{?\w+\}?", path) if not found[1:].startswith(expanded)), None)


def as_literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
