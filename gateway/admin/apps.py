from importlib import import_module
from pkgutil import iter_modules

from django.apps import AppConfig
from django.contrib import admin

from gateway.admin import pages


class AdminPagesConfig(AppConfig):
    name = "gateway.admin"
    label = "admin_pages"

    def ready(self) -> None:
        # Models can be imported only now. Each module registers its pages.
        from django.contrib.auth.models import Group

        for module in iter_modules(pages.__path__):
            import_module(f"{pages.__name__}.{module.name}")

        admin.site.unregister(Group)
        admin.site.index_template = "admin/jobgate/index.html"
