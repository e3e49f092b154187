from django.contrib import admin

from accounts.models import Token
from accounts.users.tokens import revoke_token
from gateway.admin.actions import Action
from gateway.admin.base import BaseAdmin


@admin.register(Token)
class TokenAdmin(BaseAdmin):
    site_field = None
    list_display = fields = ("name", "user", "read_only", "admin", "account", "created_at", "expires_at")
    list_select_related = ["user", "account"]
    search_fields = ["user__email", "name"]
    row_actions = [Action("revoke", "Revoke", "Revoked", lambda row, admin, form: revoke_token(token=row, actor=admin))]

    def describe(self, row: Token) -> str:
        return f"{row.name}, of {row.user}"
