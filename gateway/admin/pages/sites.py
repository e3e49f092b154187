from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from gateway.admin.base import BaseAdmin
from gateway.admin.capacity import capacity, without_pool
from gateway.admin.markup import code
from sites.models import Site


@admin.register(Site)
class SiteAdmin(BaseAdmin):
    """Sites are changed by `jobgate site`, which tries the connection first."""

    site_field = "pk"
    list_display = ["name", "health", "runs_jobs_as", "polled_at", "trouble"]
    fieldsets = [
        ("Now", {"fields": ["health", "trouble", "polled_at", "capacity"]}),
        ("Connection", {"fields": ["hosts", "port", "jump_hosts", "user", "runs_jobs_as"]}),
        ("SSH files", {"fields": ["key_file", "control_key_file", "jump_key_file", "known_hosts_file"]}),
        ("The log", {"fields": ["history"], "classes": ["broad"]}),
        ("Profile", {"fields": ["profile_source"], "classes": ["broad"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Site]:
        return super().get_queryset(request).prefetch_related("login_statuses")

    def runs_jobs_as(self, site: Site) -> str:
        return ", ".join(site.pool) or f"{site.user}. {without_pool(site)}"

    def capacity(self, site: Site) -> str:
        return capacity(site)

    @admin.display(description="text")
    def profile_source(self, site: Site) -> str:
        return code(site.profile_text)
