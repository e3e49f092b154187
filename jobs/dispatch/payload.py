"""What the cluster gets of a job, but for its secrets."""

from dataclasses import dataclass
from urllib.parse import quote

from jobs.models import Job, Payload
from sites.job_folder.launch import launch_file
from sites.models import Site
from sites.specs.verdict import Placement


@dataclass(frozen=True)
class JobFiles:
    script: str
    launch: str
    command: list[str]


def job_files(site: Site, job: Job, payload: Payload, sender: str) -> JobFiles:
    launch = payload.launch
    workspace = job.account.workspace or ""
    settings = launch_file(
        launch,
        Placement(**job.placement),
        job_id=str(job.pk),
        workspace=workspace,
        has_secrets=bool(payload.secrets),
        poll_seconds=site.profile.poll_interval,
        gives_hints=site.profile.takes_hints,
        may_enter=site.profile.interactive.enabled,
    )
    command = site.scheduler.submit_command(
        name=job.scheduler_name, sender=quote(sender, safe="@+"), directives=payload.directives, hold=job.on_hold
    )
    return JobFiles(launch.script, settings, command)
