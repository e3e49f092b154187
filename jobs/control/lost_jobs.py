"""Settling a lost job: an administrator enters its outcome."""

from django.db import transaction

from accounts.codes import AccountCode
from accounts.models import User
from accounts.permissions import require_admin
from core.errors import Conflict, Problem
from jobs.models import Job
from jobs.states import Reason, State, Status
from jobs.transitions import transition
from jobs.usage.rollup import remove_from_totals


def settle_lost(*, job: Job, admin: User, outcome: State) -> None:
    require_admin(admin, job.site_id)
    status = Status(outcome, f"It was lost, and an administrator has settled it as {outcome}.", Reason.SETTLED)
    with transaction.atomic():
        remove_from_totals(job)
        if job.state != State.LOST or not transition(job, status, actor=admin):
            raise Conflict(Problem(AccountCode.WRONG_STATE, "The job is not lost.", "Only a lost job can be settled."))
