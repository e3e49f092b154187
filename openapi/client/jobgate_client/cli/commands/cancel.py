"""`jg cancel`, `update`, `hold` and `release`."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

from jobgate_client.cli import exit_codes
from jobgate_client.cli.lookup import connect, filters, find_job
from jobgate_client.cli.screen import say
from jobgate_client.cli.tables import counted, placed, print_json
from jobgate_client.client import Client
from jobgate_client.errors import Refused
from jobgate_client.models import Job


def cancel(given: Namespace) -> int:
    client = connect(given)
    chosen = filters(client, given)
    if given.jobs and not chosen.keys() - {"account"}:
        action = partial(client.jobs.cancel, descendants=not given.keep_children, tasks=given.task)
        return _apply_to_each(client, action, given)
    if given.jobs or not chosen or given.task or given.keep_children:
        raise exit_codes.Misuse("Either name jobs, or give filters such as --label or --state.")
    done = client.jobs.cancel_all(**chosen)
    say(f"Cancelling {counted(done.cancelled + done.requested, 'job')}.")
    if given.json:
        print_json(done)
    return 0


def update(given: Namespace) -> int:
    if not (given.walltime or given.name):
        raise exit_codes.Misuse("Give --time or --name.")
    client = connect(given)
    job = client.jobs.update(find_job(client, given.job), walltime=given.walltime, name=given.name)
    say(f"{job.id[:8]} is {job.name}, with {placed(job.placement)}.")
    if given.json:
        print_json(job)
    return 0


def hold(given: Namespace) -> int:
    client = connect(given)
    return _apply_to_each(client, client.jobs.hold, given)


def release(given: Namespace) -> int:
    client = connect(given)
    return _apply_to_each(client, client.jobs.release, given)


def _apply_to_each(client: Client, action: Callable[[Job], Job], given: Namespace) -> int:
    """Cancel, hold or release each job. One job's refusal does not stop the others."""
    done = []
    for job in [find_job(client, each) for each in given.jobs]:
        try:
            done.append(now := action(job))
            say(f"{job.id[:8]} {now.state}{f', {now.requested} requested' if now.requested else ''}.")
        except Refused as refused:
            say(f"error[{refused.code}]: {job.id[:8]}: {refused}")
    if given.json:
        print_json(done)
    return 0 if len(done) == len(given.jobs) else exit_codes.FAILED
