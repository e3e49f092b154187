"""Two things that people agree to: an imported account's terms of use, and taking accounts over."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from accounts.grants import handovers
from accounts.models import Handover, User
from accounts.users.terms import accept_terms, sites_with_terms_to_accept
from core.errors import Refusal
from gateway.auth.session import destination_of
from gateway.portal.views.base import page, refusal_page


@page("GET", "POST")
def terms(request: HttpRequest, user: User) -> HttpResponse:
    sites = sites_with_terms_to_accept(user)
    if site := sites.filter(name=request.POST.get("site", "").replace("\0", "")).first():
        try:
            accept_terms(user=user, site=site, version=request.POST.get("terms_version", ""))
        except Refusal as refusal:
            messages.warning(request, f"{refusal.problems[0].detail} {refusal.problems[0].fix}")
    if not (site := sites_with_terms_to_accept(user).first()):
        return redirect(destination_of(request))
    return render(request, "portal/terms.html", {"site": site, "next": destination_of(request)})


@csrf_exempt  # as for a tutor's link, the key is the only authority
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def handover_link(request: HttpRequest) -> HttpResponse:
    key = request.POST.get("key") or request.GET.get("key", "")
    try:
        handover = handovers.handover_of_link(key)
        step = {"accept": handovers.accept, "decline": handovers.decline}.get(request.POST.get("decision", ""))
        if step and handover.state == Handover.State.PENDING:
            step(handover)
        accounts = handover.accounts.select_related("site", "owner").order_by("project")
        sites = sorted({account.site for account in accounts}, key=str)
        context = {"handover": handover, "accounts": accounts, "sites": sites, "key": key}
        response = render(request, "portal/handover.html", context)
    except Refusal as refusal:
        response = refusal_page(request, "This link does not work", refusal)
    response["Referrer-Policy"] = "strict-origin"
    return response
