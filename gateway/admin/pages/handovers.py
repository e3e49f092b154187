from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.grants.handovers import withdraw
from accounts.models import Handover
from accounts.permissions import administered_handovers
from gateway.admin.actions import Action
from gateway.admin.base import BaseAdmin, actor
from gateway.admin.markup import link, table


@admin.register(Handover)
class HandoverAdmin(BaseAdmin):
    list_display = ("created_at", "who", "role", "state")
    list_filter = ["state"]
    ordering = ["-created_at"]
    fields = (*list_display, "their_accounts")
    row_actions = [
        Action(
            "withdraw",
            "Withdraw",
            "Withdrawn",
            lambda row, admin, form: withdraw(handover=row, admin=admin),
            offered=lambda row: row.state == Handover.State.PENDING,
        )
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Handover]:
        return administered_handovers(actor(request))

    @admin.display(description="successor")
    def who(self, row: Handover) -> str:
        return row.successor.email

    @admin.display(description="accounts")
    def their_accounts(self, row: Handover) -> str:
        return table(["Project", "Owner", "Tutor"], [[link(it), it.owner, it.tutor_email] for it in row.accounts.all()])
