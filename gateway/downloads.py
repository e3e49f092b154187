"""Replies that a browser saves as a file."""

from django.http import HttpResponse, StreamingHttpResponse

from accounts.models import User
from jobs.retention.personal_data import export


def csv_download(text: str, name: str) -> HttpResponse:
    """Send CSV with a byte order mark, without which Excel garbles names that are not ASCII."""
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return HttpResponse(text.encode("utf-8-sig"), content_type="text/csv; charset=utf-8", headers=headers)


def personal_data_download(user: User, name: str = "jobgate-export") -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}.json"'}
    return StreamingHttpResponse(export(user), content_type="application/json", headers=headers)
