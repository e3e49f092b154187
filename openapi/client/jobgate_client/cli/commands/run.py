"""`jg run`."""

import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from jobgate_client.cli import exit_codes
from jobgate_client.cli.commands.status import show_log, wait_for
from jobgate_client.cli.commands.submit import asked, command_of
from jobgate_client.cli.lookup import connect
from jobgate_client.cli.progress import bar
from jobgate_client.cli.run_script import checked_script
from jobgate_client.cli.screen import printable, say, say_problems
from jobgate_client.cli.signals import Stopped, unhurried
from jobgate_client.cli.tables import counted, placed, print_json
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError, Refused, Unreachable
from jobgate_client.models import Job
from jobgate_client.projects.files import scan_project
from jobgate_client.projects.outputs import Output, fingerprints_under
from jobgate_client.projects.snapshots import new_folder, send_snapshot
from jobgate_client.transfers.send import plain
from jobgate_client.workspace import Workspace


def run(given: Namespace) -> int:
    if not (command := command_of(given)):
        raise exit_codes.Misuse("Give a command, as in `jg run --gpus 1 -- python train.py`.")
    if given.detach and (given.output or given.clean):
        raise exit_codes.Misuse("--detach does not wait for outputs. Fetch them later, with `jg cp JOB:PATH .`")
    root = Path.cwd()
    client = connect(given)
    outputs = {path: fingerprints_under(path) for path in (_inside(root, each) for each in given.output)}
    project = scan_project(root, [_inside(root, path) for path in given.input], given.max_size, say)
    account = client.account()
    folder = new_folder(root)
    workspace = client.workspace(account.id)
    spec = asked(client, given)
    spec.setdefault("name", printable(" ".join(command))[:60])
    spec["env"] = {"PYTHONUNBUFFERED": "1"} | spec.get("env", {})  # or the log would come only at the end
    spec |= {"account": account.id, "args": command, "workdir": folder}
    spec["script"] = checked_script(client, spec, no_srun=given.no_srun)

    job = None
    try:
        with bar("Sending") as progress:
            sent, manifest = send_snapshot(workspace, project, folder, progress)
        say(f"Sent {sent:,} of {counted(len(plain(project.files)), 'file')}, to :{folder}")
        with unhurried():  # a job whose id we have not read could not be cancelled
            job = client.jobs.submit(**spec)
            # The script that calls srun is ours, so its translation is of no concern to the user.
            say_problems("warning", [each for each in job.warnings if each.code != "script_translated"])
            say(f"{job.id[:8]} submitted: {placed(job.placement)}.")
            if given.detach:
                print_json(job) if given.json else print(printable(job.id))
        if given.detach:
            return 0
        if not job.task_counts:
            show_log(client, job, as_json=given.json)
        (job,), code = wait_for(client, [job])
    except (Stopped, JobgateError, OSError) as cause:
        _give_up(client, job, workspace, folder, cause, cancel=isinstance(cause, Stopped) and not given.detach)
        raise
    wanted = [Output(workspace.remote, manifest, path, before) for path, before in outputs.items()]
    fetched = [_fetch(output) for output in wanted]
    has_all = all(fetched)
    if given.clean and any(output.result.left_out for output in wanted):
        say(f":{folder} is not removed, since it holds outputs that were left out.")
    elif given.clean and has_all and code == 0:
        workspace.delete(folder, recursive=True)
    if given.json:
        print_json(job)
    return code or (0 if has_all else exit_codes.FAILED)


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
    client: Client, job: Job | None, workspace: Workspace, folder: str, cause: BaseException, *, cancel: bool
) -> None:
    if job and cancel:
        try:
            with unhurried():  # `timeout` and make send their signal twice
                client.jobs.cancel(job)
                say(f"{job.id[:8]} is being cancelled.")
        except JobgateError as error:
            say(f"error: {job.id[:8]} was not cancelled. {error}")
    elif job:
        say(f"{job.id[:8]} goes on: see `jg logs -f {job.id[:8]}`.")
    elif not isinstance(cause, Unreachable):  # then the job may have been accepted after all
        client.transport.patience = 0
        with suppress(JobgateError):
            workspace.delete(folder, recursive=True)
