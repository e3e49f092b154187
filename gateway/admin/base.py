"""The base of all admin pages: limited to the administrator's sites, and changed only by actions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.timezone import localtime
from django.views.decorators.http import require_POST

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import subject_of
from accounts.models import Account, Event, User
from accounts.permissions import filter_administered
from accounts.users.addresses import clean_address
from core.errors import Conflict, Problem, Refusal
from core.validation import BadValue
from gateway.admin.actions import Action, ActionForm
from gateway.admin.markup import page_of, table
from gateway.admin.pagination import CappedPaginator
from gateway.portal.progress import in_words

MAX_ROWS = 500
MAX_HISTORY = 100


def actor(request: HttpRequest) -> User:
    return cast(User, request.user)


class BaseAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    site_field: str | None = "site"  # None: the rows belong to no site, and are for administrators of all
    row_actions: Sequence[Action] = ()
    change_list_template = "admin/jobgate/list.html"
    change_form_template = "admin/jobgate/row.html"
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    class Media:
        css = {"all": ["admin/css/jobgate.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return filter_administered(super().get_queryset(request), actor(request), self.site_field or "pk")

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *_args: Any, **_options: Any) -> Any:
        return CappedPaginator(queryset, per_page, request.GET.get("p", ""))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.site_field) or actor(request).administers_all

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        """Search the rows. Django would find `ann@` in `joann@` too, and a bulk action would then reach both."""
        columns = [name.lstrip("=") for name in self.search_fields if name.endswith("email")]
        if "@" not in search_term or not columns:
            return super().get_search_results(request, queryset, search_term)
        return queryset.filter(Q(*(address_filter(column, search_term) for column in columns), _connector=Q.OR)), False

    def describe(self, row: Any) -> str:
        return str(row)

    def history(self, row: Model) -> str:
        latest = Event.objects.filter(subject=subject_of(row)).select_related("actor").order_by("-pk")[:MAX_HISTORY]
        lines = [
            [
                f"{localtime(event.created_at):%F %T}",
                in_words(event),
                event.actor or event.data.get("by_link", ""),
                _details_of(event),
            ]
            for event in reversed(latest)
        ]
        return table(["When", "What", "Who", "Details"], lines)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.action_view))
        return [
            path("action/<name>/", view, name=f"{self.opts.app_label}_{self.opts.model_name}_action"),
            *super().get_urls(),
        ]

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        def ask(model_admin: BaseAdmin, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
            if len(chosen := list(rows[: MAX_ROWS + 1])) > MAX_ROWS:
                model_admin.message_user(request, f"Choose at most {MAX_ROWS} at once.", messages.ERROR)
                return None
            action = model_admin._action(request.POST["action"])
            return model_admin._action_page(
                request, action, chosen, action.form(None, chosen[0] if len(chosen) == 1 else None)
            )

        return {action.name: (ask, action.name, action.label) for action in self.row_actions if action.in_bulk}

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], **options: Any) -> HttpResponse:  # type: ignore[override]
        if (row := options["obj"]) is None:
            return super().render_change_form(request, context, **options)
        context["title"] = str(row)
        context["subtitle"] = None
        context["row_versions"] = [_row_version(row)]
        context["row_actions"] = [
            (action, action.form(None, row, auto_id=f"{action.name}_%s"))
            for action in self.row_actions
            if action.offered(row)
        ]
        return super().render_change_form(request, context, **options)

    def action_view(self, request: HttpRequest, name: str) -> HttpResponse:
        action = self._action(name)
        rows = self._chosen_rows(request)
        form = action.form(request.POST, rows[0] if len(rows) == 1 else None)
        if not form.is_valid() or (len(rows) > 1 and not action.in_bulk):
            return self._action_page(request, action, rows, form)
        refusals: dict[Model, Refusal] = {}
        for group in [rows] if action.all_at_once else [[row] for row in rows]:
            try:
                _run(action, group if action.all_at_once else group[0], request, form)
            except Refusal as refusal:
                refusals |= dict.fromkeys(group, refusal)
        if len(refusals) == len(rows):
            form.show(list(dict.fromkeys(problem for refusal in refusals.values() for problem in refusal.problems)))
            return self._action_page(request, action, self._chosen_rows(request), form)
        for row, cause in refusals.items():
            self.message_user(request, f"{row}: {cause}", messages.ERROR)
        self.message_user(request, f"{action.done}: {rows[0] if len(rows) == 1 else len(rows) - len(refusals)}.")
        if len(rows) == 1:
            return redirect(page_of(rows[0]) if self.get_object(request, str(rows[0].pk)) else "../../")
        return redirect("../../")

    def _action(self, name: str) -> Action:
        if action := next((action for action in self.row_actions if action.name == name), None):
            return action
        raise Http404

    def _chosen_rows(self, request: HttpRequest) -> list[Any]:
        """Load the rows that the form names, each at the revision that the administrator saw.

        The service then refuses a row that has changed since.
        """
        seen = dict(entry.partition(":")[::2] for entry in request.POST.getlist("row")[:MAX_ROWS])
        try:
            rows = list(self.get_queryset(request).filter(pk__in=seen))
            for row in rows:
                if hasattr(row, "revision"):
                    row.revision = int(seen[str(row.pk)])
        except (ValidationError, ValueError, KeyError):
            raise Http404 from None
        if not rows or not self.has_view_permission(request):
            raise Http404
        return rows

    def _action_page(self, request: HttpRequest, action: Action, rows: list[Any], form: ActionForm) -> HttpResponse:
        context = self.admin_site.each_context(request) | {
            "title": action.label,
            "opts": self.opts,
            "media": self.media,
            "action": action,
            "form": form,
            "rows": [(page_of(row), self.describe(row)) for row in rows],
            "row_versions": [_row_version(row) for row in rows],
        }
        return TemplateResponse(request, "admin/jobgate/action.html", context, status=422 if form.is_bound else 200)


def address_filter(column: str, term: str) -> Q:
    """Match a whole address, one that starts with `name@`, or all at `@domain`."""
    term = term.strip().lower()
    with suppress(BadValue):
        term = clean_address(term)
        if User.objects.filter(email=term).exists():
            return Q(**{column: term})
    return Q(**{f"{column}__{'contains' if term.startswith('@') else 'startswith'}": term})


def _details_of(event: Event) -> str:
    data = event.data
    return " ".join(
        filter(
            None,
            [
                *(each if event.kind == EventKind.SITE_CHANGED else f"{each}." for each in data.get("changes", [])),
                data.get("note") or data.get("detail") or data.get("member") or data.get("successor"),
            ],
        )
    )


def _run(action: Action, row: Any, request: HttpRequest, form: ActionForm) -> None:
    action.check(row, form)
    if not action.overwrites:
        action.run(row, actor(request), form)
        return
    with transaction.atomic():
        type(row)._base_manager.select_for_update(no_key=True).get(pk=row.pk)
        if (change := _last_change(row)) and _row_version(row) not in request.POST.getlist("row"):
            who = change.actor or "The gateway"
            detail = f"{who} has changed this since you opened it. {_details_of(change)}"
            fix = "Nothing was saved. Your input is below: sending it again replaces their change."
            raise Conflict(Problem(AccountCode.WRONG_STATE, detail.strip(), fix))
        action.run(row, actor(request), form)


def _last_change(row: Model) -> Event | None:
    kinds = [EventKind.ACCOUNT_CHANGED, EventKind.USER_CHANGED]
    return Event.objects.filter(subject=str(row.pk), kind__in=kinds).order_by("pk").last()


def _row_version(row: Model) -> str:
    if hasattr(row, "revision"):
        return f"{row.pk}:{row.revision}"
    change = _last_change(row) if isinstance(row, Account | User) else None
    return f"{row.pk}:{change.pk if change else ''}"
