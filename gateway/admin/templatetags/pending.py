"""What waits for an administrator, and the state of things, for the admin's first page."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import template
from django.db.models import F, Q, QuerySet

from accounts.models import Account, AccountRequest, Lease, User
from accounts.permissions import filter_administered
from gateway.admin.markup import page_of
from gateway.monitoring.status import status_for
from jobs.models import Job
from jobs.states import State

register = template.Library()

SHOWN_OF_EACH = 25


@dataclass(frozen=True)
class PendingItem:
    since: datetime
    what: str
    name: str
    who: User
    site: str
    url: str


@register.simple_tag
def pending_items(admin: User) -> list[PendingItem]:
    def oldest(rows: QuerySet[Any], since: str, person: str) -> QuerySet[Any]:
        mine: QuerySet[Any] = filter_administered(rows, admin).select_related("site", person).annotate(since=F(since))
        return mine.order_by(since)[:SHOWN_OF_EACH]

    def item(row: Any, what: str, who: User) -> PendingItem:
        return PendingItem(row.since, what, str(row), who, row.site.name, page_of(row))

    requests = AccountRequest.objects.filter(state=AccountRequest.State.PENDING_ADMIN)
    jobs = Job.objects.filter(state=State.AWAITING_APPROVAL)
    unmade = Q(state=Account.State.PROVISIONING) & ~Q(detail=Account.BEING_MADE)
    stuck = Account.objects.filter(unmade | Q(sync_tasks__failures__gt=0)).distinct()
    done_with = Q(account__state=Account.State.CLOSED) | ~Q(unix_user=F("account__unix_user"))
    leases = Lease.objects.filter(done_with, released_at=None)
    items = [
        *(item(row, row.get_kind_display(), row.applicant) for row in oldest(requests, "waiting_since", "applicant")),
        *(item(row, "Job over the threshold", row.owner) for row in oldest(jobs, "created_at", "owner")),
        *(item(row, "Account that is stuck", row.owner) for row in oldest(stuck, "created_at", "owner")),
        *(
            item(row, "Service account to clear", row.account.owner)
            for row in oldest(leases, "created_at", "account__owner")
        ),
    ]
    return sorted(items, key=lambda each: each.since)


register.simple_tag(status_for)
