"""Telling people what a job is doing while they wait for it."""

from jobgate_client.cli.screen import say
from jobgate_client.cli.tables import tally
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError
from jobgate_client.jobs import has_ended
from jobgate_client.models import Job


class Narrator:
    """Says what a job is doing, when that is news."""

    last = ""

    def __call__(self, job: Job) -> None:
        if job.state == "submitting" or (job.state == "accepted" and not job.reason):
            return
        detail = "" if job.state in ("running", "completed") else job.detail
        news = f"{job.id[:8]} {job.state}{f' ({tally(job)})' if job.task_counts else ''}. {detail}".strip()
        if news != self.last:
            say(news)
        self.last = news


def await_running(client: Client, job: Job) -> Job:
    """Return the job once it runs. If it ends first, show its errors and raise."""
    narrate = Narrator()
    was_waiting = job.state != "running" and not has_ended(job)
    for now in client.jobs.watch(job) if was_waiting else [job]:
        if now.state == "running":
            return now
        if not has_ended(now):
            narrate(now)
    if was_waiting and now.started_at:
        say_errors(client, now)
    raise JobgateError(f"The job is {now.state}. {now.detail}")


def say_errors(client: Client, job: Job) -> None:
    for line in client.jobs.log(job, "stderr", tail=20).splitlines():
        say(line)
