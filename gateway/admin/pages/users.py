from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.utils.html import format_html

from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import User
from accounts.permissions import accounts_used_by
from accounts.users.dependants import dependants_of
from accounts.users.roles import change_roles
from accounts.users.users import Details, add_user, set_details
from core.errors import Refusal
from core.validation import validate
from gateway.admin.actions import Action, ActionForm, NoteForm, ReasonForm
from gateway.admin.base import BaseAdmin, actor
from gateway.admin.markup import link, page_of, table
from gateway.downloads import personal_data_download
from jobs.control.blocking import block, unblock
from jobs.retention.personal_data import erase
from sites.models import Site


class PersonForm(ActionForm):
    email = forms.CharField(label="Mail address")
    employee = forms.BooleanField(required=False)


class RolesForm(ActionForm):
    is_member = forms.BooleanField(label="Member of the university", required=False)
    is_employee = forms.BooleanField(label="Employee: needs no tutor, and may be one", required=False)
    is_staff = forms.BooleanField(label="Administrator", required=False)
    all_sites = forms.BooleanField(label="Of all sites", required=False)
    sites = forms.ModelMultipleChoiceField(
        Site.objects.all(), label="Of these sites only", required=False, widget=forms.CheckboxSelectMultiple
    )

    def fit_to(self, row: User | None) -> None:
        self.initial = forms.model_to_dict(row, self.fields) | {"all_sites": row.administers_all} if row else {}


class DetailsForm(ActionForm):
    name = forms.CharField(required=False)
    institute = forms.CharField(required=False)

    def fit_to(self, row: User | None) -> None:
        self.initial = forms.model_to_dict(row, self.fields) if row else {}


class WithDependants(ActionForm):
    """The part of a form that says who depends on the person. For several people, the service's refusal does."""

    def fit_to(self, row: User | None) -> None:
        label = "Go on even if others depend on them"
        if dependants := dependants_of(row) if row else []:
            label = f"Go on although others depend on them: {' '.join(each.detail for each in dependants)}"
        if dependants or row is None:
            self.fields["despite_dependants"] = forms.BooleanField(label=label, required=False)

    @property
    def goes_on(self) -> bool:
        return bool(self.cleaned_data.get("despite_dependants"))


class BlockForm(WithDependants, ReasonForm):
    pass


class EraseForm(WithDependants):
    confirmed = forms.BooleanField(label="I know that this cannot be undone")


@admin.register(User)
class UserAdmin(BaseAdmin):
    site_field = None
    list_filter = ("is_member", "is_employee", "is_staff", "is_active")
    list_display = ("email", "name", "institute", *list_filter, "last_login")
    search_fields = ["email", "name", "institute"]
    fieldsets = [
        (
            "The person",
            {
                "fields": [
                    "name",
                    "institute",
                    *list_filter,
                    "sites",
                    "created_at",
                    "last_login",
                    "erased_at",
                    "their_data",
                ]
            },
        ),
        ("What they have", {"fields": ["their_accounts", "dependants", "history"]}),
    ]
    row_actions = [
        Action(
            "change",
            "Edit roles",
            "Changed",
            lambda row, admin, form: change_roles(user=row, admin=admin, **form.cleaned_data),
            offered=lambda row: not row.erased_at,
            form=RolesForm,
            is_main=True,
            in_bulk=False,
            overwrites=True,
        ),
        Action(
            "details",
            "Edit name and institute",
            "Changed",
            lambda row, admin, form: set_details(row, admin, **dict(validate(Details, form.cleaned_data))),
            offered=lambda row: not row.erased_at,
            form=DetailsForm,
            in_bulk=False,
            overwrites=True,
        ),
        Action(
            "block",
            "Block",
            "Blocked",
            lambda row, admin, form: block(user=row, admin=admin, note=form.text, despite_dependants=form.goes_on),
            offered=lambda row: row.is_active,
            form=BlockForm,
            help="It ends their sessions, revokes their tokens, cancels their jobs and withdraws their requests.",
        ),
        Action(
            "unblock",
            "Unblock",
            "Unblocked",
            lambda row, admin, form: unblock(user=row, admin=admin, note=form.text),
            offered=lambda row: not row.is_active and not row.erased_at,
            form=NoteForm,
        ),
        Action(
            "erase",
            "Erase",
            "Erased",
            lambda row, admin, form: erase(user=row, admin=admin, despite_dependants=form.goes_on),
            offered=lambda row: not row.erased_at,
            form=EraseForm,
            help="It blocks them, closes their accounts, and removes their address, words and scripts. Usage totals "
            "stay. Their files on the cluster are yours to remove.",
        ),
    ]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.export_view)
        return [path("<int:pk>/export/", view, name="accounts_user_export"), *super().get_urls()]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = PersonForm(request.POST if request.method == "POST" else None, None)
        try:
            if form.is_valid():
                return redirect(page_of(add_user(**form.cleaned_data, actor=actor(request))))
        except Refusal as refusal:
            form.show(refusal.problems)
        action = {"label": "Add", "help": "Someone added here counts as a member of the university."}
        context = {"title": "Add a person", "opts": self.opts, "media": self.media, "action": action, "form": form}
        return render(request, "admin/jobgate/action.html", self.admin_site.each_context(request) | context)

    def export_view(self, request: HttpRequest, pk: int) -> HttpResponseBase:
        if not self.has_view_permission(request):
            raise PermissionDenied
        user = get_object_or_404(User, pk=pk)
        record_event(EventKind.USER_EXPORTED, subject=user, owner_id=user.pk, actor=actor(request))
        return personal_data_download(user, f"person-{pk}")

    def their_data(self, user: User) -> str:
        return format_html('<a href="../export/">{}</a>', "Download as JSON")

    @admin.display(description="accounts")
    def their_accounts(self, user: User) -> str:
        lines = [[link(each), each.site, each.state, each.owner] for each in accounts_used_by(user)]
        return table(["Project", "Site", "State", "Owner"], lines)

    @admin.display(description="who depends on them")
    def dependants(self, user: User) -> str:
        return table(
            ["Who"], [[link(it.account, it.detail) if it.account else it.detail] for it in dependants_of(user)]
        )
