"""The first page, and signing in by a mailed code."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache

from accounts.auth.email_codes import MINUTES, redeem_code, send_code
from core.errors import Refusal
from gateway.auth.networks import client_of
from gateway.auth.pages import page
from gateway.auth.session import Proof, destination_of, enter


@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return page(request, "start")
    email = request.POST.get("email", "")
    earlier = request.session.get("challenge")
    try:
        request.session["challenge"] = send_code(email=email, client=client_of(request), earlier=earlier)
    except Refusal as refusal:
        return page(request, "start", refusal, email=email)
    return redirect(f"{reverse('sign_in_code')}?{urlencode({'next': destination_of(request)})}")


@never_cache
def take_code(request: HttpRequest) -> HttpResponse:
    if not (challenge := request.session.get("challenge")):
        return redirect("sign_in")
    refusal = None
    if request.method == "POST":
        try:
            user = redeem_code(challenge=challenge, typed=request.POST.get("code", ""))
            return enter(request, user, Proof.MAILED_CODE, destination_of(request))
        except Refusal as error:
            refusal = error
    return page(request, "code", refusal, email=challenge["email"], minutes=MINUTES)
