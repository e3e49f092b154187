"""The administrators' demand report, as a page and as CSV."""

from datetime import timedelta

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from accounts.models import User
from accounts.permissions import filter_administered
from core.spreadsheets import csv_text
from gateway.portal.forms.base import Form
from gateway.portal.views.base import form_page, page
from jobs.usage.demand_report import Demand, demand_on
from sites.models import Site

PERIODS = {"90": "The last 90 days", "30": "The last 30 days", "365": "The last year", "all": "All time"}
FIGURES = ("classes", "jobs", "gpu_hours", "mean_wait_seconds", "longest_wait_seconds")
MEASURED = ("measured_gpu_hours", "idle_gpu_hours")


class Scope(Form):
    period = forms.ChoiceField(choices=PERIODS.items(), required=False)

    def __init__(self, request: HttpRequest, user: User) -> None:
        if not user.is_staff:
            raise PermissionDenied
        super().__init__(request.GET)
        self.sites = list(filter_administered(Site.objects.all(), user, "pk"))
        choices = [("", "All of yours"), *((site.name, site.name) for site in self.sites)]
        self.fields["site"] = forms.ChoiceField(label="Cluster", choices=choices, required=False)

    @property
    def chosen(self) -> list[Site]:
        return [site for site in self.sites if self.given.get("site", site.name) == site.name]

    def demand(self, sites: list[Site]) -> Demand:
        period = self.given.get("period", "90")
        if period == "all":
            return demand_on(sites)
        return demand_on(sites, since=timezone.now().date() - timedelta(days=int(period)))


@page("GET")
def report(request: HttpRequest, user: User) -> HttpResponse:
    scope = Scope(request, user)
    return form_page(request, "report", scope, demand=scope.demand(scope.chosen) if scope.is_valid() else None)


@page("GET")
def report_csv(request: HttpRequest, user: User) -> HttpResponse:
    scope = Scope(request, user)
    if not scope.is_valid():
        return form_page(request, "report", scope)
    lines: list[list[object]] = [["site", "by", "range", *FIGURES, *MEASURED]]
    for site in scope.chosen:
        demand = scope.demand([site])
        for by, rows in (demand.tables | {"account": demand.accounts}).items():
            for row in rows:
                figures = {figure: getattr(row, figure) for figure in (*FIGURES, *MEASURED)}
                figures |= {"classes": None} if by == "account" else {}
                lines.append([site.name, by, row.label, *figures.values()])
    headers = {"Content-Disposition": 'attachment; filename="jobgate-demand.csv"'}
    return HttpResponse(csv_text(lines), content_type="text/csv; charset=utf-8", headers=headers)
