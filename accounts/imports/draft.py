"""Drafting the accounts' spreadsheet from the scheduler's own list of users."""

from dateutil.relativedelta import relativedelta
from django.utils import timezone

from accounts.imports.cells import write_job_classes
from accounts.imports.sheet import write_sheet
from core.validation import validate
from sites.models import Site
from sites.policy.candidates import all_node_types
from sites.profiles.model import Profile
from sites.schedulers.records import UnreadableOutput
from sites.specs.grant import JobClass
from sites.ssh.programs import Run
from sites.unix_logins import full_names


def draft_sheet(site: Site, run: Run, mail_domain: str | None) -> str:
    """Write a row for each user and scheduler account. Without a mail domain, the owners are left empty."""
    associations = site.scheduler.associations(run)
    if associations is None:
        raise UnreadableOutput("The scheduler keeps no list of users. Slurm does so with accounting.")
    names = full_names(run, {each.user for each in associations} - {"root", site.user, *site.pool})
    if not names:
        raise UnreadableOutput(f"The scheduler shows {site.user} no user besides the gateway's own.")
    shared = {
        "job_classes": write_job_classes([_one_gpu(site.profile)]),
        "end_date": timezone.localdate() + relativedelta(years=1),
    }
    return write_sheet(
        {
            "owner": f"{each.user}@{mail_domain}" if mail_domain else "",
            "name": names[each.user],
            "project": each.account,
            "unix_user": each.user,
            "scheduler_account": each.account,
            "max_running_jobs": each.max_running_jobs,
            **shared,
        }
        for each in associations
        if each.user in names
    )


def _one_gpu(profile: Profile) -> JobClass:
    """Make a class of one of the site's smallest GPUs, with its share of the node's memory."""
    nodes = min(all_node_types(profile), key=lambda node_type: not node_type.gpu).nodes
    memory = (nodes.memory or 8192) // (nodes.gpus or 1)
    disk = min(nodes.disk or 102400, 102400)
    return validate(JobClass, {"gpus": min(1, nodes.gpus), "memory": f"{memory}M", "disk": f"{disk}M"})
