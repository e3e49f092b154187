"""What each cluster has free."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.models import User
from gateway.portal.views.base import page
from jobs.availability import node_snapshots
from sites.models import Site


@page("GET")
def site_list(request: HttpRequest, user: User) -> HttpResponse:
    sites = list(Site.objects.in_service().prefetch_related("login_statuses", "windows"))
    snapshots = node_snapshots(sites)
    return render(request, "portal/sites.html", {"rows": [(site, snapshots[site.pk]) for site in sites]})


@page("GET")
def site_page(request: HttpRequest, user: User, name: str) -> HttpResponse:
    site = get_object_or_404(Site.objects.in_service(), name=name)
    return render(request, "portal/site.html", {"site": site, "snapshot": node_snapshots([site])[site.pk]})
