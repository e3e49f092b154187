"""The state of things, for the admin's first page and for `/status`."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Max
from django.utils import timezone

from accounts.auth.setup import missing_domains, missing_mail_server
from accounts.mail.outbox import stuck_mail
from accounts.models import Backup, User
from accounts.permissions import filter_administered, require_any_admin
from accounts.provisioning.unix_users import free_service_accounts
from jobs.availability import node_snapshots
from jobs.models import Sweep
from sites.availability import NodeView
from sites.doctor.findings import Finding, warning
from sites.models import NodeSnapshot, Site
from sites.schedulers.nodes import NodeState

OLD_BACKUP = timedelta(days=7)


@dataclass(frozen=True)
class SiteStatus:
    site: Site
    troubles: list[str]
    nodes: int
    nodes_out: list[NodeView]
    nodes_measured_at: datetime | None
    free_service_accounts: int | None  # None without a pool


@dataclass(frozen=True)
class Status:
    sites: list[SiteStatus]
    worker_runs: bool
    stuck_mails: int
    mail_error: str
    last_backup_at: datetime | None
    missing_setup: list[Finding]

    @property
    def backup_is_old(self) -> bool:
        return not self.last_backup_at or self.last_backup_at < timezone.now() - OLD_BACKUP


def status_for(admin: User) -> Status:
    require_any_admin(admin)
    sites = list(filter_administered(Site.objects.in_service().prefetch_related("login_statuses"), admin, "pk"))
    snapshots = node_snapshots(sites)
    for site in sites:  # asking for the nodes may just have shown that a site is down
        site.refresh_from_db(fields=["login_statuses", "poll_error"])
    missing = [*(each for site in sites for each in missing_domains(site.name, site.profile)), *missing_mail_server()]
    if not sites:
        missing.insert(0, warning("sites", "There is no cluster yet.", "Start with `jobgate site discover --help`."))
    return Status(
        sites=[_site_status(site, snapshots[site.pk]) for site in sites],
        worker_runs=Sweep.is_fresh(Sweep.age_seconds()),
        stuck_mails=stuck_mail().count(),
        mail_error=stuck_mail().order_by("-pk").values_list("error", flat=True).first() or "",
        last_backup_at=Backup.objects.aggregate(last=Max("made_at"))["last"],
        missing_setup=missing,
    )


def _site_status(site: Site, snapshot: NodeSnapshot) -> SiteStatus:
    troubles = [site.trouble or (snapshot.error and f"Its nodes cannot be read. {snapshot.error}")]
    troubles += (status.error for status in site.failing_personal_logins())
    troubles += (f"{name} is closed. {queue.closed}" for name, queue in site.profile.queues.items() if queue.closed)
    return SiteStatus(
        site=site,
        troubles=list(filter(None, troubles)),
        nodes=len(snapshot.nodes),
        nodes_out=[node for node in snapshot.nodes if node.state is not NodeState.UP],
        nodes_measured_at=snapshot.measured_at,
        free_service_accounts=len(free_service_accounts(site)) if site.pool else None,
    )
