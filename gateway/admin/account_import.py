"""The admin's page for importing and exporting accounts."""

import base64
from typing import Any

from django import forms
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path

from accounts.imports.sheet import COLUMNS, export_accounts, read_sheet
from accounts.imports.store import import_accounts, preview_import
from accounts.permissions import filter_administered
from core.errors import Refusal
from core.spreadsheets import MAX_BYTES
from gateway.admin.actions import ActionForm
from gateway.admin.base import BaseAdmin, actor
from gateway.downloads import csv_download
from sites.models import Site

SALT = "account-import"
PREVIEW_SECONDS = 3600


class UploadForm(ActionForm):
    site = forms.ModelChoiceField(Site.objects.none(), empty_label=None)
    file = forms.FileField(label="CSV or xlsx file")


class AccountImport(BaseAdmin):
    """The preview carries the file, signed, so that only what has passed the cluster's checks can be stored."""

    def get_urls(self) -> list[URLPattern]:
        return [
            path("import/", self.admin_site.admin_view(self.import_view), name="accounts_account_import"),
            path("export/<slug:name>/", self.admin_site.admin_view(self.export_view), name="accounts_account_export"),
            *super().get_urls(),
        ]

    def import_view(self, request: HttpRequest) -> HttpResponse:
        sites = filter_administered(Site.objects.in_service(), actor(request), "pk")
        is_upload = request.method == "POST" and "previewed" not in request.POST
        form = UploadForm(request.POST if is_upload else None, None, files=request.FILES if is_upload else None)
        form.fields["site"].queryset = sites  # type: ignore[attr-defined]
        context: dict[str, Any] = {"form": form, "sites": sites, "columns": COLUMNS}
        try:
            if "previewed" in request.POST:
                return self._store(request)
            if form.is_valid():
                context |= _preview(request, form.cleaned_data["site"], form.cleaned_data["file"].read(MAX_BYTES + 1))
        except Refusal as refusal:
            context["problems"] = refusal.problems
        except signing.BadSignature:
            self.message_user(request, "The preview is over an hour old. Choose the file again.", "warning")
        context |= {"title": "Import accounts", "opts": self.opts, "media": self.media}
        status = 422 if form.errors or "problems" in context else 200
        return render(
            request, "admin/jobgate/import.html", self.admin_site.each_context(request) | context, status=status
        )

    def _store(self, request: HttpRequest) -> HttpResponse:
        site_id, content = signing.loads(request.POST["previewed"], salt=SALT, max_age=PREVIEW_SECONDS)
        site = get_object_or_404(Site.objects.in_service(), pk=site_id)
        sheet = read_sheet(base64.b64decode(content))
        plan = import_accounts(site=site, sheet=sheet, admin=actor(request), send_mail="send_mail" in request.POST)
        self.message_user(request, f"Imported. {plan.summary}")
        return redirect("admin:accounts_account_changelist")

    def export_view(self, request: HttpRequest, name: str) -> HttpResponse:
        site = get_object_or_404(filter_administered(Site.objects.all(), actor(request), "pk"), name=name)
        return csv_download(export_accounts(site.account_set.all()), f"accounts-{site}")


def _preview(request: HttpRequest, site: Site, content: bytes) -> dict[str, Any]:
    plan = preview_import(site=site, sheet=read_sheet(content), admin=actor(request))
    signed = signing.dumps([site.pk, base64.b64encode(content).decode()], salt=SALT, compress=True)
    return {"plan": plan, "previewed": signed}
