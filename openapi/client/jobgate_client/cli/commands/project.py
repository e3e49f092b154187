"""`jg init` and `jg clean`."""

import json
import sys
from argparse import Namespace
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

from jobgate_client.cli.exit_codes import Misuse
from jobgate_client.cli.lookup import connect
from jobgate_client.cli.options import RESOURCES
from jobgate_client.cli.screen import say
from jobgate_client.cli.tables import counted, moment, print_json, print_table
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError
from jobgate_client.jobs import UNFINISHED
from jobgate_client.models import FileEntry, Job
from jobgate_client.projects import environments
from jobgate_client.projects.manifests import RUNS
from jobgate_client.projects.settings import FILE_NAME, read_toml
from jobgate_client.workspace import Workspace

LONGEST_JOB = timedelta(days=90)  # from its submission to its end

TEMPLATE = """# What `jg run`, `jg shell` and `jg notebook` ask for in this folder. Their options win over it.

[resources]
{resources}

[environment]
{requirements}
# image = "image.sif"    # for Apptainer, in place of requirements
{modules}

[run]
# outputs = ["results"]                     # fetched when the job has ended
# mounts = {{ data = ":datasets/birds" }}    # links to the workspace
"""


def init(given: Namespace) -> int:
    if Path(FILE_NAME).exists():
        raise JobgateError(f"{FILE_NAME} is there already. Edit it.")
    stated = {name: value for name in RESOURCES if (value := getattr(given, name)) is not None}
    resources = {"gpus": 1, "walltime": "2h"} | stated
    requirements = _requirements_file()
    text = TEMPLATE.format(
        resources="\n".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in resources.items()),
        requirements=f'requirements = "{requirements}"' if requirements else '# requirements = "requirements.txt"',
        modules=f"modules = {json.dumps(given.module)}" if given.module else '# modules = ["cuda"]',
    )
    Path(FILE_NAME).write_text(text, "utf-8")
    say(f"Wrote {FILE_NAME}. Now try `jg run python train.py`.")
    if given.json:
        print_json({"file": FILE_NAME})
    return 0


def _requirements_file() -> str | None:
    if Path("requirements.txt").is_file():
        return "requirements.txt"
    has_list = (file := Path("pyproject.toml")).is_file() and "dependencies" in read_toml(file).get("project", {})
    return file.name if has_list else None


def clean(given: Namespace) -> int:
    client = connect(given)
    account = client.account()
    workspace = client.workspace(account.id)
    cutoff = datetime.now(UTC) - timedelta(seconds=given.older_than)
    old = _unused(client, workspace, account.id, cutoff)
    if given.json:
        print_json([entry.path for entry in old])
    elif old:
        print_table(["CHANGED", "TO REMOVE"], [[moment(entry.modified_at), f":{entry.path}"] for entry in old])
    if not old or given.dry_run:
        say("Nothing is removed." if old else "No run or environment is that old and unused.")
        return 0
    if not given.yes and not _agrees(f"Remove these {len(old)}, with all outputs in them? [y/N] "):
        return 0
    still_unused = {entry.path for entry in _unused(client, workspace, account.id, cutoff)}
    removed = [entry for entry in old if entry.path in still_unused]
    for entry in removed:
        if entry.path.startswith(environments.FOLDER) and workspace.remote.file(f"{entry.path}/ready"):
            workspace.delete(f"{entry.path}/ready")  # first, so that half an environment is never used
        workspace.delete(entry.path, recursive=True)
    say(f"Removed {counted(len(removed), 'folder')}.")
    return 0


def _agrees(question: str) -> bool:
    if not sys.stdin.isatty():
        raise Misuse("Nothing is removed. Add --yes, since there is no terminal to ask on.")
    print(question, end="", file=sys.stderr, flush=True)
    return input().strip().lower() in ("y", "yes")


def _unused(client: Client, workspace: Workspace, account_id: str, cutoff: datetime) -> list[FileEntry]:
    """Return the runs and environments that have not changed since, and that no member's job has used since."""
    lately = client.jobs.search(account=account_id, created_after=(cutoff - LONGEST_JOB).isoformat(), limit=1000)
    unfinished = client.jobs.search(account=account_id, state=list(UNFINISHED), limit=1000)
    jobs = [job for job in chain(lately, unfinished) if job.ended_at is None or job.ended_at > cutoff]
    used = {path for job in jobs for path in _paths_used_by(client, job)}
    runs = (run for project in _entries(workspace, RUNS) for run in _entries(workspace, project.path))
    found = [run for run in runs if run.kind == "folder" and run.name[:8].isdecimal()]
    found += [entry for entry in _entries(workspace, environments.FOLDER) if not entry.name.endswith(".lock")]
    return [entry for entry in found if entry.path not in used and entry.modified_at and entry.modified_at < cutoff]


def _paths_used_by(client: Client, job: Job) -> list[str]:
    workdir = job.workdir or client.jobs.request(job).request.get("workdir") or ""
    return ["/".join(workdir.split("/")[:3]), f"{environments.FOLDER}/{job.labels.get(environments.LABEL)}"]


def _entries(workspace: Workspace, folder: str) -> list[FileEntry]:
    return list(workspace.entries(folder)) if workspace.remote.is_folder(folder) else []
