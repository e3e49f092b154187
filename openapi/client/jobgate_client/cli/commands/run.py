"""`jg run`."""

import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from jobgate_client.cli import exit_codes
from jobgate_client.cli.commands.attach import fetch_outputs, follow
from jobgate_client.cli.commands.submit import asked, command_of
from jobgate_client.cli.lookup import connect, find_job
from jobgate_client.cli.progress import bar
from jobgate_client.cli.project import BuildFailed, await_build, git_labels, with_environment
from jobgate_client.cli.run_script import TASKS_FOLDER, checked_script
from jobgate_client.cli.screen import printable, say, say_problems
from jobgate_client.cli.signals import Stopped, unhurried
from jobgate_client.cli.tables import counted, placed, print_json
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError, Refused, Unreachable
from jobgate_client.models import Job
from jobgate_client.projects.files import scan_project
from jobgate_client.projects.manifests import RUNS
from jobgate_client.projects.outputs import Output, fingerprints_under
from jobgate_client.projects.settings import read_settings, with_settings
from jobgate_client.projects.snapshots import new_folder, send_snapshot
from jobgate_client.transfers.send import plain
from jobgate_client.workspace import Workspace


def run(given: Namespace) -> int:
    if not (command := command_of(given)):
        raise exit_codes.Misuse("Give a command, as in `jg run --gpus 1 -- python train.py`.")
    if given.detach and given.clean:
        raise exit_codes.Misuse("--detach does not wait for the run's end. Remove its folder later, with `jg clean`.")
    root = Path.cwd()
    settings = read_settings(root)
    client = connect(given)
    earlier = find_job(client, given.earlier) if given.earlier else None
    account = client.account(earlier.account if earlier else None)
    workspace = client.workspace(account.id)
    request = with_settings(asked(client, given), settings)
    request |= {"account": account.id, "args": command, "workdir": new_folder(root), "sweep": _sweep(given)}
    request["outputs"] = [_inside(root, path) for path in given.output or settings.run.outputs]
    request["env"] = {"PYTHONUNBUFFERED": "1"} | request.get("env", {})  # or the log would come only at the end
    request.setdefault("name", printable(" ".join(command))[:60])
    if earlier:
        request |= _continuing(client, earlier, request, given)
        project = None
    else:
        request["labels"] = git_labels(root) | request.get("labels", {})
        elsewhere = [*settings.run.mounts, settings.environment.image or "", TASKS_FOLDER]
        project = scan_project(root, [_inside(root, path) for path in given.input], given.max_size, say, elsewhere)
    before = {path: fingerprints_under(path) for path in request["outputs"]}
    request["script"] = checked_script(client, request, no_srun=given.no_srun)
    request, build = with_environment(client, account, root, settings, request)

    folder = request["workdir"]
    job = manifest = None
    try:
        if project:
            with bar("Sending") as progress:
                sent, manifest = send_snapshot(workspace, project, folder, progress)
            say(f"Sent {sent:,} of {counted(len(plain(project.files)), 'file')}, to :{folder}")
        with unhurried():  # a job whose id we have not read could not be cancelled
            job = client.jobs.submit(**request)
            _announce(job, given)
        if given.detach:
            return 0
        await_build(client, build)
        job, code = follow(client, job, as_json=given.json)
    except (Stopped, JobgateError, OSError) as cause:
        cancel = isinstance(cause, Stopped) and not given.detach
        _give_up(client, job, workspace, folder if project else None, cause, cancel=cancel)
        raise
    if manifest and not request["sweep"]:
        wanted = [Output(workspace.remote, manifest, path, before[path]) for path in before]
        fetched = [_fetch(output) for output in wanted]
        has_all = all(fetched)
        is_all_here = has_all and not any(output.result.left_out for output in wanted)
    else:
        has_all = fetch_outputs(client, job)
        is_all_here = False
    if given.clean and code == 0 and has_all:
        _clean(client, workspace, job, folder, is_all_here=is_all_here)
    if given.json:
        print_json(job)
    return code or (0 if has_all else exit_codes.FAILED)


def _sweep(given: Namespace) -> dict[str, list[str]]:
    if len(sweep := dict(given.sweep)) < len(given.sweep):
        raise exit_codes.Misuse("Two --sweep have the same name. Give its values in one, with commas.")
    if given.clean and (sweep or given.earlier):
        raise exit_codes.Misuse("--clean is not for a sweep or a continued run. Use `jg clean`.")
    return sweep


def _continuing(client: Client, earlier: Job, request: dict[str, Any], given: Namespace) -> dict[str, Any]:
    """Return the fields that start a run in an earlier one's folder. Nothing is sent, so no checkpoint is replaced."""
    sent = client.jobs.request(earlier).request
    folder = sent.get("workdir") or ""
    if given.input or not folder.startswith(f"{RUNS}/"):
        raise exit_codes.Misuse("--continue takes a job of `jg run`, and sends no files.")
    if not client.workspace(earlier.account).remote.is_folder(folder):
        raise JobgateError(f"That run's folder, :{folder}, is gone.")
    say(f"It goes on in :{folder}, with the code that is there.")
    commit = {name: value for name, value in earlier.labels.items() if name.startswith("git.")}
    return {
        "workdir": folder,
        "after": [*request.get("after", []), earlier.id],
        "outputs": request["outputs"] or sent.get("outputs", []),
        "resources": request["resources"] or sent.get("resources", {}),
        "labels": commit | request.get("labels", {}),
    }


def _announce(job: Job, given: Namespace) -> None:
    # The script that calls srun is ours, so its translation is of no concern to the user.
    say_problems("warning", [each for each in job.warnings if each.code != "script_translated"])
    say(f"{job.id[:8]} submitted: {placed(job.placement)}.")
    if given.detach and given.json:
        print_json(job)
    elif given.detach:
        print(printable(job.id))


def _clean(client: Client, workspace: Workspace, job: Job, folder: str, *, is_all_here: bool) -> None:
    if not is_all_here:
        say(f":{folder} is not removed, since it holds outputs that were left out.")
    elif next(client.jobs.search(parent=job.id, limit=1), None):
        say(f":{folder} is not removed, since the job has submitted others.")
    else:
        workspace.delete(folder, recursive=True)


def _inside(root: Path, path: str) -> str:
    whole = Path(os.path.normpath(root / path))
    if not whole.is_relative_to(root):
        raise exit_codes.Misuse(f"{path} is not inside this folder. Use `jg cp` for it.")
    return whole.relative_to(root).as_posix()


def _fetch(output: Output) -> bool:
    """Fetch an output and say how that went. Return True if the job wrote it, and all of it is in place."""
    path = output.target
    try:
        with bar(str(path)) as progress:
            result = output.run(progress)
    except Refused as refused:
        why = "is missing. The job did not make it." if refused.status == 404 else f"was not fetched. {refused}"
        say(f"error: {path} {why}")
        return False
    except Unreachable:
        say(f"The outputs are still in :{output.manifest.folder}. Fetch them with `jg cp`.")
        raise
    except (JobgateError, OSError) as error:
        say(f"error: {path} was not fetched, and is still in :{output.manifest.folder}. {error}")
        return False
    if output.is_missing:
        why = "it: the cluster has only the copy that was sent" if output.is_single_file else "any file there"
        say(f"error: {path} is missing. The job did not write {why}.")
        return False
    for name, other in result.conflicts.items():
        say(f"error: {name} changed here while the job ran, and the job wrote it too. Kept both: the job's is {other}.")
    if not output.is_single_file:
        say(f"Fetched {path}: {counted(len(result.copied), 'file')}.")
    elif result.copied:
        say(f"Fetched {path}.")
    return not result.conflicts


def _give_up(
    client: Client, job: Job | None, workspace: Workspace, folder: str | None, cause: BaseException, *, cancel: bool
) -> None:
    if job and cancel:
        try:
            with unhurried():  # `timeout` and make send their signal twice
                client.jobs.cancel(job)
                say(f"{job.id[:8]} is being cancelled.")
        except JobgateError as error:
            say(f"error: {job.id[:8]} was not cancelled. {error}")
    elif job and isinstance(cause, BuildFailed):
        return
    elif job:
        say(f"{job.id[:8]} goes on: see `jg attach {job.id[:8]}`.")
    elif folder and not isinstance(cause, Unreachable):  # then the job may have been accepted after all
        client.transport.patience = 0
        with suppress(JobgateError):
            workspace.delete(folder, recursive=True)
