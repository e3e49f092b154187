"""The start page, and the download of one's own data."""

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.models import AccountRequest, User
from accounts.permissions import accounts_used_by, filter_administered
from accounts.users.terms import sites_with_terms_to_accept
from gateway.downloads import personal_data_download
from gateway.portal.views.base import page
from jobs.permissions import visible_jobs
from jobs.usage.account_totals import with_usage
from sites.models import Maintenance

State = AccountRequest.State


@never_cache
@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    user = request.user
    if not isinstance(user, User):
        return render(request, "portal/welcome.html")
    requests = AccountRequest.objects
    context = {
        "accounts": with_usage(accounts_used_by(user)).order_by("-expires_at"),
        "terms_to_accept": sites_with_terms_to_accept(user),
        "windows": Maintenance.objects.coming().filter(site__in=accounts_used_by(user).values("site")),
        "requests": user.account_requests.select_related("site").order_by("-waiting_since")[:10],
        "jobs": visible_jobs(user).filter(owner=user).order_by("-created_at")[:8],
        "for_tutor": requests.filter(tutor_email=user.email, state=State.PENDING_TUTOR).count(),
        "for_admin": filter_administered(requests.filter(state=State.PENDING_ADMIN), user).count(),
    }
    return render(request, "portal/overview.html", context)


@page("GET")
def own_data(request: HttpRequest, user: User) -> StreamingHttpResponse:
    return personal_data_download(user)
