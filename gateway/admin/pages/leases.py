from django.contrib import admin

from accounts.models import Lease
from accounts.provisioning.unix_users import release
from gateway.admin.actions import Action, confirmation
from gateway.admin.base import BaseAdmin


@admin.register(Lease)
class LeaseAdmin(BaseAdmin):
    list_display = ("unix_user", "site", "account", "owner", "account_state", "created_at", "released_at")
    list_filter = [("released_at", admin.EmptyFieldListFilter), "account__state", "site"]
    list_select_related = ["site", "account__owner"]
    search_fields = ["=unix_user", "account__owner__email"]
    ordering = ["-created_at"]
    fields = (*list_display, "folder")
    row_actions = [
        Action(
            "release",
            "Return to the pool",
            "Returned",
            lambda row, admin, form: release(lease=row, admin=admin),
            offered=lambda row: not row.released_at,
            form=confirmation("The project's files, keys and processes are gone from this service account"),
            help="The next project can read whatever is left in it: in its home folder, on scratch, and in /tmp.",
            is_main=True,
        )
    ]

    def describe(self, row: Lease) -> str:
        return f"{row.unix_user} on {row.site}, with {row.folder or 'no folder'} ({row.account.state})"

    def owner(self, row: Lease) -> str:
        return row.account.owner.email

    def account_state(self, row: Lease) -> str:
        return row.account.state
