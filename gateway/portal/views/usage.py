"""Who used what, as a page and as CSV."""

from datetime import date
from typing import Any

from dateutil.relativedelta import relativedelta
from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse

from accounts.models import User
from core.local_time import local_today
from gateway.downloads import csv_download
from gateway.portal.charts import month_chart
from gateway.portal.forms.base import Form
from gateway.portal.views.base import form_page, page
from jobs.usage.usage_report import GROUPINGS, Report, usage_report

MOST_ROWS = 500


class Period(Form):
    def __init__(self, request: HttpRequest, user: User) -> None:
        today = local_today()
        data = request.GET.copy()
        usual = {"from": today.replace(month=1, day=1), "to": today, "by": "institute" if user.is_staff else "user"}
        for name, value in usual.items():
            data[name] = data.get(name) or str(value)
        super().__init__(data)
        for name in ("from", "to"):
            widget = forms.DateInput({"type": "date"})
            self.fields[name] = forms.DateField(label=name.capitalize(), input_formats=["%Y-%m-%d"], widget=widget)
        choices = [(name, name.capitalize()) for name in GROUPINGS]
        self.fields["by"] = forms.ChoiceField(label="By", choices=choices)
        self.fields["then"] = forms.ChoiceField(label="Then by", choices=[("", "Nothing"), *choices], required=False)

    def report(self, user: User) -> Report | None:
        if self.is_valid():
            with self.showing_refusals():
                by = [self.given[name] for name in ("by", "then") if name in self.given]
                return usage_report(user, first=self.given["from"], last=self.given["to"], by=by)
        return None


@page("GET")
def usage_page(request: HttpRequest, user: User) -> HttpResponse:
    form = Period(request, user)
    context: dict[str, Any] = {"periods": _usual_periods(local_today()), "zone": settings.TIME_ZONE}
    if report := form.report(user):
        columns = [column for column in report.columns if column != "account"]
        rows = [([row.labels[column] for column in columns], row) for row in report.rows[:MOST_ROWS]]
        context |= {"report": report, "columns": columns, "rows": rows, "chart": month_chart(report)}
    return form_page(request, "usage_report", form, **context)


@page("GET")
def usage_csv(request: HttpRequest, user: User) -> HttpResponse:
    form = Period(request, user)
    if not (report := form.report(user)):
        return form_page(request, "usage_report", form)
    return csv_download(report.as_csv(), f"usage-{report.first}-to-{report.last}")


def _usual_periods(today: date) -> list[tuple[str, str, str]]:
    month = today.replace(day=1)
    starts = {"month": (month, 1), "quarter": (month.replace(month=(month.month - 1) // 3 * 3 + 1), 3)}
    starts["year"] = (month.replace(month=1), 12)
    periods = []
    for name, (start, months) in starts.items():
        periods.append((f"This {name}", str(start), str(today)))
        periods.append((f"Last {name}", str(start - relativedelta(months=months)), str(start - relativedelta(days=1))))
    return periods
