"""Where a job starts, and which files its standard streams are."""

import posixpath
import re
from dataclasses import dataclass, replace

from core.validation import BadValue, quote_value
from sites.codes import AdviceCode
from sites.directives.dialect import Dialects
from sites.directives.parsed import Requested
from sites.directives.paths import (
    FileNaming,
    below_workspace,
    inside_workspace,
    is_absolute,
    output_pattern,
    require_short,
    unexpanded_variable,
)
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import JobSpec
from sites.specs.verdict import Launch

_HOME = re.compile(r"^(~|\$HOME|\$\{HOME\})(?=/|$)")
_NO_FILE = ("/dev/null", "none")


@dataclass(frozen=True)
class Folders:
    """Where a job may have its files."""

    workspace: str | None
    anywhere: bool = False

    def is_own(self, path: str) -> bool:
        """Return True for a path outside the workspace that is to be used as it is."""
        return self.anywhere and is_absolute(path) and not below_workspace(path, self.workspace)


def with_folders(launch: Launch, spec: JobSpec, requested: Requested, folders: Folders, found: Diagnostics) -> Launch:
    """Add the job's folders to the launch.

    The request's `workdir` is where sbatch or qsub would be called, so the script's own folder starts from it.
    """
    submit_dir = "."
    workspace = folders.workspace
    line = found.lines.pop("workdir", None)
    with found.reading("workdir"):
        submit_dir = inside_workspace(spec.workdir or ".", ".", workspace)
    with found.reading("venv"):
        launch = replace(launch, venv=inside_workspace(spec.venv, ".", workspace) if spec.venv else "")
    with found.reading("mounts"):
        mounts = {name: inside_workspace(path, ".", workspace) for name, path in spec.mounts.items()}
        launch = replace(launch, mounts=mounts)
    workdir = submit_dir
    if requested.workdir and line:
        try:
            workdir = _scripts_folder(requested.workdir, submit_dir, folders)
        except BadValue as bad:
            if spec.workdir:
                detail = f"{bad.detail} The job starts in the request's `workdir`."
                found.warn(AdviceCode.DIRECTIVE_IGNORED, line, detail, bad.fix)
            else:
                found.error(bad.code, line, bad.detail, bad.fix)
    return replace(launch, submit_dir=submit_dir, workdir=workdir)


def _scripts_folder(path: str, submit_dir: str, folders: Folders) -> str:
    require_short(path)
    if folders.is_own(path):
        folder = posixpath.normpath(_HOME.sub("~", path))
    else:
        folder = inside_workspace(path, submit_dir, folders.workspace)
    if variable := unexpanded_variable(folder if is_absolute(path) else path):
        raise BadValue(f"{quote_value(variable)} is not expanded in a directive.", "Write the folder's name out.")
    return folder


def with_streams(
    launch: Launch, requested: Requested, dialects: Dialects, folders: Folders, found: Diagnostics
) -> Launch:
    """Give a script with directives the files that its scheduler would. Other output stays in the job's folder."""
    if not requested.dialect:
        return launch
    naming = FileNaming(dialects.of(requested), launch.name, is_array=bool(launch.tasks))
    files: dict[str, str | None] = dict.fromkeys(["stdin", "stdout", "stderr"])
    with found.reading("stdin"):
        files["stdin"] = _input(requested.stdin, naming)
    for stream in ["stdout"] if requested.join_output else ["stdout", "stderr"]:
        with found.reading(stream):
            files[stream] = _output(stream, getattr(requested, stream), naming, launch.workdir, folders, found)
    # A folder gets a file for each stream.
    is_same = files["stdout"] is not None and files["stdout"] == files["stderr"]
    is_one_file = is_same and not naming.dialect.log_may_be_folder
    return replace(
        launch,
        stdin=files["stdin"],
        stdout=files["stdout"],
        stderr=None if is_one_file else files["stderr"],
        join_output=requested.join_output or is_one_file,
        append_output=requested.append_output,
    )


def _input(path: str | None, naming: FileNaming) -> str | None:
    """Return the path of the standard input. It may be anywhere, since the script could read it just as well."""
    path = naming.dialect.without_host(path or "")
    require_short(path)
    return naming.pattern(path) if path and path not in _NO_FILE else None


def _output(
    stream: str, path: str | None, naming: FileNaming, workdir: str, folders: Folders, found: Diagnostics
) -> str | None:
    path = naming.dialect.without_host(path or "") or naming.default_log(stream)
    if path in _NO_FILE:
        return None
    if is_absolute(path) and (below := below_workspace(path, folders.workspace)):
        path = f"./{below}"
        workdir = "."
    elif folders.is_own(path):
        workdir = "/" if path.startswith("/") else "~"
        path = "./" + _HOME.sub("", path).lstrip("/")
    elif is_absolute(path):
        folder = "the workspace" if workdir == "." else f"the workspace's folder {quote_value(workdir)}"
        instead = f"{naming.default_log(stream)} in {folder}"
        detail = f"{quote_value(path)} is outside the workspace, so {stream} goes to {instead}."
        found.warn(AdviceCode.LOG_MOVED, stream, detail, "Read it there or as the job's log, or give a relative path.")
        path = naming.default_log(stream)
    if variable := unexpanded_variable(path, naming.dialect.expanded_variables):
        detail = f"{quote_value(variable)} is not expanded in a directive, and stays in the file's name."
        fix = f"Use {naming.dialect.usual_placeholders}."
        found.warn(AdviceCode.DIRECTIVE_IGNORED, stream, detail, fix)
    return output_pattern(path, stream, naming, workdir)
