"""What a site has, beside what it has given out."""

from collections import Counter

from django.db.models import Count, Q, Sum

from accounts.models import Account
from accounts.provisioning.unix_users import free_service_accounts
from core.units import format_size
from gateway.admin.markup import highlighted, table
from sites.models import Site
from sites.specs.wording import amount


def capacity(site: Site) -> str:
    grants = [account.grant for account in site.account_set.filter(state__in=Account.OPEN)]
    disk = sum(max(job_class.disk for job_class in grant.job_classes) for grant in grants)
    running = Q(state="running")
    waiting = Q(state__in=["accepted", "submitting", "queued"])
    jobs = site.job_set.filter(running | waiting).aggregate(
        running=Count("pk", filter=running),
        waiting=Count("pk", filter=waiting),
        held=Sum("gpus_at_once", filter=running, default=0),
        wanted=Sum("gpus_at_once", filter=waiting, default=0),
    )
    lines = [
        ["GPUs", _gpus(site)],
        ["Running jobs of the gateway", f"{jobs['running']}, on up to {amount('gpus', jobs['held'])}"],
        ["Waiting jobs", f"{jobs['waiting']}, for {amount('gpus', jobs['wanted'])}"],
        ["Open accounts", f"{len(grants)}, granted {format_size(disk) if disk else 'no'} disk in all"],
        ["Service accounts", _pool(site)],
    ]
    return table([site.name, f"Health: {site.health}"], lines)


def _gpus(site: Site) -> str:
    """Describe the site's GPUs. Queues often share nodes, so nodes that are described alike count once."""
    counts: Counter[str] = Counter()
    for nodes in {nodes for queue in site.profile.queues.values() for nodes in queue.nodes}:
        if nodes.gpu:
            counts[nodes.gpu] += nodes.gpus * (nodes.count or 0)
    return ", ".join(f"{count or 'some'} {model}" for model, count in sorted(counts.items())) or "none"


def without_pool(site: Site) -> str:
    if site.shared_user:
        return "No pool: projects can reach each other's files."
    return "No pool: one project gets the control account, and further ones wait."


def _pool(site: Site) -> str:
    if not site.pool:
        return without_pool(site)
    free = len(free_service_accounts(site))
    return f"{free} of {len(site.pool)} are free" if free else highlighted("None is free: a new account will wait.")
