"""Where a job starts, and which files its standard streams are."""

from dataclasses import replace

from sites.codes import AdviceCode
from sites.findings import Findings
from sites.scripts.paths import (
    FileNaming,
    below_workspace,
    inside_workspace,
    is_absolute,
    output_pattern,
    require_short,
    unexpanded_variable,
)
from sites.scripts.wishes import Wishes
from sites.spec import JobSpec
from sites.validation import BadValue, shown
from sites.verdict import Launch

_NO_FILE = ("/dev/null", "none")


def with_folders(launch: Launch, spec: JobSpec, wishes: Wishes, workspace: str | None, found: Findings) -> Launch:
    """The request's `workdir` is where sbatch or qsub would be called, so the script's own folder starts from it."""
    submit_dir, line = ".", found.lines.pop("workdir", None)
    with found.reading("workdir"):
        submit_dir = inside_workspace(spec.workdir or ".", ".", workspace)
    workdir = submit_dir
    if wishes.workdir and line:
        try:
            workdir = _scripts_folder(wishes.workdir, submit_dir, workspace)
        except BadValue as bad:
            if spec.workdir:
                detail = f"{bad.detail} The job starts in the request's `workdir`."
                found.warn(AdviceCode.DIRECTIVE_IGNORED, line, detail, bad.fix)
            else:
                found.error(bad.code, line, bad.detail, bad.fix)
    return replace(launch, submit_dir=submit_dir, workdir=workdir)


def _scripts_folder(path: str, submit_dir: str, workspace: str | None) -> str:
    folder = inside_workspace(path, submit_dir, workspace)
    if variable := unexpanded_variable(folder if is_absolute(path) else path, "slurm"):
        raise BadValue(f"{shown(variable)} is not expanded in a directive.", "Write the folder's name out.")
    return folder


def with_streams(launch: Launch, wishes: Wishes, workspace: str | None, found: Findings) -> Launch:
    """Give a script with directives the files that its scheduler would. Other output stays in the job's folder."""
    if not wishes.dialect:
        return launch
    naming = FileNaming(wishes.dialect, launch.name, is_array=bool(launch.tasks))
    files: dict[str, str | None] = dict.fromkeys(["stdin", "stdout", "stderr"])
    with found.reading("stdin"):
        files["stdin"] = _input(wishes.stdin, naming)
    for stream in ["stdout"] if wishes.join_output else ["stdout", "stderr"]:
        with found.reading(stream):
            files[stream] = _output(stream, getattr(wishes, stream), naming, launch.workdir, workspace, found)
    # For Grid Engine the one path may be a folder, which then gets a file for each stream.
    is_one_file = files["stdout"] is not None and files["stdout"] == files["stderr"] and wishes.dialect == "slurm"
    return replace(
        launch,
        stdin=files["stdin"],
        stdout=files["stdout"],
        stderr=None if is_one_file else files["stderr"],
        join_output=wishes.join_output or is_one_file,
        append_output=wishes.append_output,
    )


def _input(path: str | None, naming: FileNaming) -> str | None:
    """It may be anywhere, since the script could read it just as well."""
    path = naming.without_host(path or "")
    require_short(path)
    return naming.pattern(path) if path and path not in _NO_FILE else None


def _output(
    stream: str, path: str | None, naming: FileNaming, workdir: str, workspace: str | None, found: Findings
) -> str | None:
    path = naming.without_host(path or "") or naming.default_log(stream)
    if path in _NO_FILE:
        return None
    if is_absolute(path) and (below := below_workspace(path, workspace)):
        path, workdir = f"./{below}", "."
    elif is_absolute(path):
        folder = "the workspace" if workdir == "." else f"the workspace's folder {shown(workdir)}"
        detail = (
            f"{shown(path)} is outside the workspace, so {stream} goes to {naming.default_log(stream)} in {folder}."
        )
        found.warn(AdviceCode.LOG_MOVED, stream, detail, "Read it there or as the job's log, or give a relative path.")
        path = naming.default_log(stream)
    if variable := unexpanded_variable(path, naming.dialect):
        detail = f"{shown(variable)} is not expanded in a directive, and stays in the file's name."
        fix = "Use %j, %x or %a." if naming.dialect == "slurm" else "Use $JOB_ID, $JOB_NAME or $TASK_ID."
        found.warn(AdviceCode.DIRECTIVE_IGNORED, stream, detail, fix)
    return output_pattern(path, stream, naming, workdir)
