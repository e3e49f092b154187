"""`jg submit`, `check` and `resubmit`."""

import json
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from jobgate_client.cli import exit_codes
from jobgate_client.cli.commands.status import wait_for
from jobgate_client.cli.lookup import connect, find_job
from jobgate_client.cli.options import RESOURCES
from jobgate_client.cli.run_script import ONE_PROCESS, checked_script
from jobgate_client.cli.screen import printable, say, say_problems
from jobgate_client.cli.tables import placed, print_json
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError
from jobgate_client.models import Job

MOST_BYTES = 8 * 2**20  # of a request


def asked(client: Client, given: Namespace) -> dict[str, Any]:
    """Return the fields of a job that the options set."""
    fields = {
        "account": given.account and client.account().id,
        "resources": {name: value for name in RESOURCES if (value := getattr(given, name)) is not None},
        "modules": given.module,
        "env": dict(given.env) | {name: {"secret": value} for name, value in given.secret},
        "labels": dict(given.label),
        "depends_on": [find_job(client, each).id for each in given.depends_on],
        "after": [find_job(client, each).id for each in given.after],
    }
    fields |= {name: getattr(given, name, None) for name in ("name", "args", "workdir", "array", "notify", "driver")}
    return {name: value for name, value in (fields | {"setup": given.setup, "hold": given.hold}).items() if value}


def command_of(given: Namespace) -> list[str]:
    """Return the command without the `--` that argparse leaves in front of it."""
    return list(given.command[1:] if given.command[:1] == ["--"] else given.command)


def submit(given: Namespace) -> int:
    client = connect(given)
    request = _read(given.file)
    changes = asked(client, given)
    if is_batch := "jobs" in request:
        jobs = client.jobs.submit_all([_merged(each, changes) for each in request["jobs"]], key=given.key)
    else:
        jobs = [client.jobs.submit(key=given.key, **_merged(request, changes))]
    return _announce(client, jobs, given, is_batch=is_batch)


def resubmit(given: Namespace) -> int:
    client = connect(given)
    if (job := find_job(client, given.job)).interactive:
        raise JobgateError("That job was a terminal. Open a new one with `jg shell`.")
    changes = asked(client, given) | ({"only_failed": True} if given.failed else {})
    request = client.jobs.request(job).request
    if "resources" in changes and request.get("script") == ONE_PROCESS and request.get("args"):
        # A `jg run` of one process may now be given more nodes or tasks.
        changes["script"] = checked_script(client, _merged(dict(request), changes))
    if given.replace:
        changes["replace"] = True
    return _announce(client, [client.jobs.resubmit(job, key=given.key, **changes)], given)


def check(given: Namespace) -> int:
    client = connect(given)
    if "jobs" in (request := _read(given.file)):
        raise exit_codes.Misuse("A batch is checked as a whole when it is submitted. Give one job.")
    verdict = client.jobs.check(**_merged(request, asked(client, given)))
    if given.json:
        print_json(verdict)
    else:
        lines = str(request.get("script")).split("\n")
        say_problems("error", verdict.errors, lines)
        say_problems("warning", verdict.warnings, lines)
        if verdict.placement:
            print(printable(f"ok: {placed(verdict.placement)}"), printable(verdict.placement.why), sep="\n  ")
            print(printable(f"  options: {' '.join(verdict.directives)}"))
        if verdict.availability:
            print(printable(f"  {verdict.availability.detail}"))
        for other in verdict.elsewhere:
            words = f"it fits. {other.availability.detail}" if other.availability else other.errors[0].detail
            print(printable(f"on {other.site} (--account {other.account[:8]}): {words}"))
    return 0 if verdict.ok else exit_codes.FAILED


def _announce(client: Client, jobs: list[Job], given: Namespace, *, is_batch: bool = False) -> int:
    warnings = {(each.code, each.detail): each for job in jobs for each in job.warnings}
    say_problems("warning", warnings.values())
    say(f"Submitted the batch {jobs[0].batch}." if is_batch else f"Submitted: {placed(jobs[0].placement)}.")
    if not given.json:
        print(*(printable(job.id) for job in jobs), sep="\n", flush=True)
    code = 0
    if given.wait:
        jobs, code = wait_for(client, jobs)
    if given.json:
        print_json(jobs if is_batch else jobs[0])
    return code


def _merged(request: dict[str, Any], changes: dict[str, Any]) -> Any:
    tables = [name for name in changes if isinstance(changes[name], dict) and isinstance(request.get(name), dict)]
    return request | changes | {name: request[name] | changes[name] for name in tables}


def _read(name: str) -> dict[str, Any]:
    with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise JobgateError(f"{name} is larger than 8 MiB. Send data and long programs with `jg cp`.")
    try:
        request = json.loads(content) if name.lower().endswith(".json") else {"script": content.decode("utf-8-sig")}
    except UnicodeDecodeError:
        raise JobgateError(f"{name} is not UTF-8. Save it as that.") from None
    except (ValueError, RecursionError) as error:
        raise JobgateError(f"{name} is not JSON: {error}. Correct that place.") from None
    jobs = request.get("jobs", [request]) if isinstance(request, dict) else None
    if not (isinstance(jobs, list) and all(isinstance(job, dict) and "key" not in job for job in jobs)):
        raise JobgateError(f'{name} is neither a job nor a batch. Give {{"script": ...}} or {{"jobs": [...]}}.')
    if name != "-" and not name.lower().endswith(".json"):
        request["script_name"] = printable(Path(name).name)
    if "jobs" in request and len(request) > 1:
        raise JobgateError(f"{name} has other fields beside `jobs`. Put them into each job, or give them as options.")
    return dict(request)
