from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from accounts.permissions import filter_administered
from core.errors import Refusal
from gateway.admin.actions import Action
from gateway.admin.base import BaseAdmin, actor
from jobs.control import maintenance
from sites.models import Maintenance, Site


class WindowForm(forms.ModelForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in self.fields.keys() & {"starts_at", "ends_at"}:
            self.fields[name].label = f"{self.fields[name].label} ({timezone.get_default_timezone_name()})"

    def clean(self) -> None:
        if {"starts_at", "ends_at"} <= self.cleaned_data.keys():
            try:
                maintenance.check_times(self.cleaned_data["starts_at"], self.cleaned_data["ends_at"])
            except Refusal as refusal:
                self.add_error("ends_at", f"{refusal.problems[0].detail} {refusal.problems[0].fix}")


@admin.register(Maintenance)
class MaintenanceAdmin(BaseAdmin):
    list_display = fields = ("site", "starts_at", "ends_at", "note")
    ordering = ["-starts_at"]
    form = WindowForm
    add_form_template = "admin/change_form.html"
    row_actions = [
        Action(
            "end",
            "End it now",
            "Ended",
            lambda row, admin, form: maintenance.end(window=row, admin=admin),
            offered=lambda row: row.ends_at > timezone.now(),
            help="Or call it off, if it has not begun. Everyone with an account there gets a mail.",
            is_main=True,
        )
    ]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        return forms.ModelChoiceField(filter_administered(Site.objects.in_service(), actor(request), "pk"))

    def save_model(self, request: HttpRequest, obj: Maintenance, form: Any, change: bool) -> None:
        maintenance.announce(window=obj, admin=actor(request))
