"""`jg attach` and `jg fetch`: picking a run up again, from any machine."""

from argparse import Namespace
from pathlib import Path, PurePosixPath

from jobgate_client.cli import exit_codes
from jobgate_client.cli.commands.status import show_log, wait_for
from jobgate_client.cli.lookup import connect, find_job
from jobgate_client.cli.progress import bar
from jobgate_client.cli.run_script import TASKS_FOLDER
from jobgate_client.cli.screen import say
from jobgate_client.cli.tables import counted, print_json
from jobgate_client.cli.task_table import watch_tasks
from jobgate_client.client import Client
from jobgate_client.errors import FilesDiffer, JobgateError, Refused
from jobgate_client.jobs import has_ended
from jobgate_client.models import Job
from jobgate_client.projects.manifests import read_manifest
from jobgate_client.projects.outputs import TaskOutput
from jobgate_client.transfers.listing import Remote
from jobgate_client.workspace import Workspace


def attach(given: Namespace) -> int:
    client = connect(given)
    job, code = follow(client, find_job(client, given.job), as_json=given.json)
    has_all = fetch_outputs(client, job)
    if given.json:
        print_json(job)
    return code or (0 if has_all else exit_codes.FAILED)


def fetch(given: Namespace) -> int:
    client = connect(given)
    job = find_job(client, given.job)
    if not client.jobs.request(job).request.get("outputs"):
        raise JobgateError(f"The job names no outputs. Use `jg cp {job.id[:8]}:PATH .`")
    if not has_ended(job):
        say(f"The job is still {job.state}, so these are its outputs so far.")
    has_all = fetch_outputs(client, job)
    if given.json:
        print_json(job)
    return 0 if has_all else exit_codes.FAILED


def follow(client: Client, job: Job, *, as_json: bool) -> tuple[Job, int]:
    """Show a job's log, or an array's tasks, until it has ended. Return it, and its exit code."""
    if job.task_counts:
        watch_tasks(client, job)
    else:
        show_log(client, job, as_json=as_json)
    (ended,), code = wait_for(client, [job])
    return ended, code


def fetch_outputs(client: Client, job: Job) -> bool:
    """Fetch the job's outputs into this folder, by the rules of `jg cp`. Return True if all are in place."""
    request = client.jobs.request(job).request
    outputs = request.get("outputs", [])
    if any(PurePosixPath(path).is_absolute() or ".." in Path(path).parts or Path(path).anchor for path in outputs):
        raise JobgateError("The job names an output outside its folder. Use `jg cp` for it.")
    workspace = client.workspace(job.account)
    folder = request.get("workdir") or "."
    if outputs and request.get("sweep"):
        started = [task.id for task in client.jobs.tasks(job) if task.started_at]
        results = [_fetch(workspace, folder, path, task) for task in started for path in outputs]
    else:
        results = [_fetch(workspace, folder, path, None) for path in outputs]
    if count := sum(filter(None, results)):
        say(f"Fetched {counted(count, 'file')}.")
    return None not in results


def _fetch(workspace: Workspace, folder: str, output: str, task: int | None) -> int | None:
    """Return the number of files fetched, or None after a failure."""
    path = output if task is None else f"{TASKS_FOLDER}/{task}/{output}"
    source = f"{folder}/{path}"
    remote = workspace.remote
    try:
        with bar(path) as progress:
            if task is not None:
                of_task = TaskOutput(remote, source, Path(path), f"{folder}/{output}")
                count = of_task.run(progress).report(remote.transport.notify, is_single_file=of_task.is_single_file)
                if not of_task.is_missing:
                    return count
            elif not _was_only_sent(remote, source):
                return workspace.download(source, path, progress=progress)
        say(f"error: {path} is missing. The job did not write it.")
    except Refused as refused:
        say(
            f"error: {path} is missing. The job did not make it."
            if refused.status == 404
            else f"error: {path}: {refused}"
        )
    except FilesDiffer as error:
        say(f"error: {error}")
    return None


def _was_only_sent(remote: Remote, source: str) -> bool:
    manifest = read_manifest(remote, source)
    return bool(manifest and all(manifest.is_unchanged(entry) for entry in remote.tree(source).values()))
