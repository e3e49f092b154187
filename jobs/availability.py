"""The cache of each site's nodes. The worker renews it when someone looks, and at most once an interval."""

import time
from collections.abc import Collection
from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from core.database import release_database
from core.tasks import enqueue
from jobs.models import Sweep
from sites import connections
from sites.availability import view_nodes
from sites.models import NodeSnapshot, Site
from sites.schedulers.records import UnreadableOutput
from sites.ssh.errors import SshError

LONGEST_WAIT = timedelta(seconds=2)  # for all readers together, so that a hung site holds few of them up


def node_snapshots(sites: Collection[Site]) -> dict[int, NodeSnapshot]:
    """Return the cached nodes by site id. Wait a moment for a cache that is being renewed."""
    now = timezone.now()
    known = NodeSnapshot.objects.filter(site__in=sites).defer("nodes_json").in_bulk()
    for site in sites:
        snapshot = known.get(site.pk) or NodeSnapshot.objects.get_or_create(site=site)[0]
        is_stale = snapshot.asked_at < now - timedelta(seconds=site.profile.availability_interval)
        if is_stale and NodeSnapshot.objects.filter(site=site, asked_at=snapshot.asked_at).update(
            asked_at=now, is_due=True
        ):
            enqueue("refresh_nodes", site.pk)
    awaited = NodeSnapshot.objects.filter(site__in=sites, answered_at__lt=F("asked_at"))
    if Sweep.is_fresh(Sweep.age_seconds()):  # otherwise no worker would answer
        while awaited.filter(asked_at__gt=timezone.now() - LONGEST_WAIT).exists():
            release_database()
            time.sleep(0.05)
    return NodeSnapshot.objects.filter(site__in=sites).select_related("site").in_bulk()


def due_snapshots() -> QuerySet[NodeSnapshot]:
    return NodeSnapshot.objects.filter(is_due=True)


def refresh_snapshot(site: Site) -> None:
    """Read the site's nodes into the cache. If that fails, the earlier figures stay."""
    if not due_snapshots().filter(site=site).update(is_due=False):
        return
    began = timezone.now()
    try:
        answer = connections.run(site, site.user, {"nodes": site.scheduler.nodes_command(site.profile)})["nodes"]
        nodes = view_nodes(site.scheduler.read_nodes(answer, site.profile), site.profile)
        outcome = {"nodes_json": [node.model_dump(mode="json") for node in nodes], "measured_at": began, "error": ""}
    except (SshError, UnreadableOutput) as error:
        outcome = {"error": str(error)}
    NodeSnapshot.objects.filter(site=site).update(answered_at=timezone.now(), **outcome)
