from django.contrib import admin

from accounts.admin.desk import DeskAdmin
from accounts.admin.steps import Step
from accounts.models import Token
from accounts.tokens import revoke_token


@admin.register(Token)
class TokenAdmin(DeskAdmin):
    site_field = None
    list_display = fields = ("name", "user", "read_only", "admin", "account", "created_at", "expires_at")
    list_select_related = ["user", "account"]
    search_fields = ["user__email", "name"]
    steps = [Step("revoke", "Revoke", "Revoked", lambda row, admin, form: revoke_token(token=row, actor=admin))]

    def describe(self, row: Token) -> str:
        return f"{row.name}, of {row.user}"
