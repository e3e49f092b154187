"""The dry run with a look at the clusters: is there room for the job now, here or on the sender's other sites?"""

from dataclasses import dataclass, field

from accounts.grants.lifecycle import why_unusable
from accounts.models import Account, User
from accounts.permissions import accounts_used_by
from core.errors import Refusal
from jobs.availability import node_snapshots
from jobs.submission.submit import check_request
from sites.availability import capacity_for
from sites.codes import AdviceCode
from sites.models import NodeSnapshot
from sites.specs.job import JobSpec
from sites.specs.verdict import Verdict
from sites.specs.wording import amount

MAX_OTHER_ACCOUNTS = 10


@dataclass(frozen=True)
class Availability:
    free_now: bool | None
    detail: str
    gpus_free: int | None = None
    gpus_total: int | None = None
    age_seconds: int | None = None


@dataclass
class DryRun:
    verdict: Verdict
    account: Account | None = None
    availability: Availability | None = None
    elsewhere: list["DryRun"] = field(default_factory=list)


def dry_run(*, sender: User, spec: JobSpec) -> DryRun:
    own = _checked(sender, spec)
    usable = [each for each in accounts_used_by(sender).order_by("-created_at") if not why_unusable(each)]
    others = [each for each in usable if not own.account or each.site_id != own.account.site_id]
    for account in others[:MAX_OTHER_ACCOUNTS]:
        own.elsewhere.append(_checked(sender, spec.model_copy(update={"account": str(account.pk)})))
    allowed = [(each, each.account.site) for each in [own, *own.elsewhere] if each.account and each.verdict.ok]
    snapshots = node_snapshots({site for _, site in allowed})
    for each, site in allowed:
        each.availability = _availability(each.verdict, snapshots[site.pk])
    return own


def _checked(sender: User, spec: JobSpec) -> DryRun:
    try:
        account, verdict = check_request(sender=sender, spec=spec)
    except Refusal as refusal:
        return DryRun(Verdict(list(refusal.problems), []))
    return DryRun(verdict, account)


def _availability(verdict: Verdict, snapshot: NodeSnapshot) -> Availability:
    assert verdict.placement
    if any(warning.code is AdviceCode.IN_MAINTENANCE for warning in verdict.warnings):
        return Availability(False, "The site is in maintenance.")
    if not snapshot.is_recent:
        return Availability(None, "What is free is not known: the cluster has not answered lately.")
    room = capacity_for(verdict.placement, verdict.gpu_models, snapshot.nodes)
    words = {
        True: "There is room for it now, though waiting jobs may go first.",
        False: "There is no room for it now, so it would wait.",
        None: "The scheduler does not say whether there is room for it now.",
    }[room.is_free]
    if room.gpus_total and room.is_free is not None:
        words += f" Free: {room.gpus_free} of {amount('gpus', room.gpus_total)} that fit."
    return Availability(room.is_free, words, room.gpus_free, room.gpus_total, snapshot.age_seconds)
