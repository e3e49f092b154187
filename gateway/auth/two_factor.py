"""The page that asks an administrator for the second factor, or sets one up."""

import base64

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from qrcode import QRCode
from qrcode.image.svg import SvgPathFillImage

from accounts.auth.totp import enrol, link_for_app, verify
from accounts.models import User
from core.encryption import decrypt
from core.errors import Refusal
from gateway.auth.pages import page
from gateway.auth.session import open_session, who_is_halfway


@never_cache
def second_factor(request: HttpRequest) -> HttpResponse:
    if not (found := who_is_halfway(request)):
        messages.warning(request, "The sign-in has expired. Begin again.")
        return redirect("sign_in")
    user, halfway = found
    secret = decrypt(halfway["secret_to_enrol"]) or ""
    refusal = None
    if request.method == "POST":
        try:
            return _finish(request, user, secret, halfway["destination"])
        except Refusal as error:
            refusal = error
    if not secret:
        return page(request, "second_factor", refusal)
    groups = " ".join(secret[start : start + 4] for start in range(0, len(secret), 4))
    return page(request, "enrol", refusal, secret=groups, picture=_qr_code(link_for_app(user, secret)))


def _finish(request: HttpRequest, user: User, secret_to_enrol: str, destination: str) -> HttpResponse:
    typed = request.POST.get("code", "")
    if secret_to_enrol:
        codes = enrol(user=user, secret=secret_to_enrol, typed=typed)
        open_session(request, user)
        return page(request, "recovery_codes", codes=codes, destination=destination)
    verify(user=user, typed=typed)
    open_session(request, user)
    return HttpResponseRedirect(destination)


def _qr_code(text: str) -> str:
    code = QRCode(image_factory=SvgPathFillImage)
    code.add_data(text)
    return f"data:image/svg+xml;base64,{base64.b64encode(code.make_image().to_string()).decode()}"
