from django.apps import AppConfig
from django.contrib import admin


class AdminPagesConfig(AppConfig):
    name = "gateway.admin"
    label = "admin_pages"

    def ready(self) -> None:
        # Models can be imported only now. Each module registers its pages.
        from django.contrib.auth.models import Group

        from gateway.admin.pages import accounts, events, jobs, leases, maintenance, requests, sites, tokens, users  # noqa: F401

        admin.site.unregister(Group)
        admin.site.index_template = "admin/jobgate/index.html"
