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
    if outputs and request.get("sweep"):
        started = (task for task in client.jobs.tasks(job) if task.started_at)
        outputs = [f"{TASKS_FOLDER}/{task.id}/{path}" for task in started for path in outputs]
    workspace = client.workspace(job.account)
    results = [_fetch(workspace, f"{request.get('workdir') or '.'}/{path}", path) for path in outputs]
    if count := sum(filter(None, results)):
        say(f"Fetched {counted(count, 'file')}.")
    return None not in results


def _fetch(workspace: Workspace, source: str, path: str) -> int | None:
    """Return the number of files fetched, or None after a failure."""
    try:
        manifest = read_manifest(workspace.remote, source)
        if manifest and all(manifest.is_unchanged(entry) for entry in workspace.remote.tree(source).values()):
            say(f"error: {path} is missing. The job did not write it.")
            return None
        with bar(path) as progress:
            return workspace.download(source, path, progress=progress)
    except Refused as refused:
        say(
            f"error: {path} is missing. The job did not make it."
            if refused.status == 404
            else f"error: {path}: {refused}"
        )
    except FilesDiffer as error:
        say(f"error: {error}")
    return None
