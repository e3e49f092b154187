"""Signing in at the university's OpenID Connect provider: the code flow, with state, nonce and PKCE."""

import logging
import time
from functools import lru_cache
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from joserfc.errors import JoseError

from accounts.auth.oidc import user_from_claims
from core.errors import Refusal
from gateway.auth.errors import error_page
from gateway.auth.pages import words_of
from gateway.auth.session import Proof, destination_of, enter

log = logging.getLogger(__name__)

# A provider that is down, that says no, or whose answer is not what the standard describes.
FAILURES = (OSError, AuthlibBaseError, JoseError, KeyError, ValueError, RuntimeError)


@never_cache
def leave(request: HttpRequest) -> HttpResponse:
    """Redirect to the identity provider.

    A link leads here. A form could not: `form-action` also binds the redirects that follow it.
    """
    request.session["destination"] = destination_of(request)
    try:
        response: HttpResponse = _client().authorize_redirect(request, settings.PUBLIC_URL + reverse("provider_return"))
    except FAILURES as error:
        return _failure(request, error, 502, "The identity provider does not answer.")
    return response


@never_cache
def come_back(request: HttpRequest) -> HttpResponse:
    try:
        claims = _claims(request)
    except FAILURES as error:
        return _failure(request, error, 400, "The sign-in was cancelled, took too long, or could not be verified.")
    try:
        return enter(request, user_from_claims(claims), Proof.PROVIDER, request.session.get("destination", "/"))
    except Refusal as refusal:
        return error_page(request, 403, "You are not signed in", words_of(refusal))


def _client() -> Any:
    if not settings.OIDC_ISSUER:
        raise Http404
    return _client_of(settings.OIDC_ISSUER.rstrip("/"), hour=int(time.time()) // 3600)


@lru_cache(maxsize=1)
def _client_of(issuer: str, hour: int) -> Any:
    """Make the OpenID Connect client. It caches the provider's endpoints and keys, so a new one is made each hour."""
    return OAuth().register(
        "university",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={"scope": settings.OIDC_SCOPES, "code_challenge_method": "S256", "default_timeout": 10},
    )


def _claims(request: HttpRequest) -> dict[str, Any]:
    """Finish the sign-in and return the person's claims.

    Some providers put a person's details into the ID token, and others give them only when asked.
    """
    client = _client()
    issuer = settings.OIDC_ISSUER.rstrip("/")
    expected = {"iss": {"values": [issuer, f"{issuer}/"]}, "aud": {"value": settings.OIDC_CLIENT_ID}}
    token = client.authorize_access_token(request, claims_options=expected)
    signed = token["userinfo"]
    asked = client.userinfo(token=token) if "userinfo_endpoint" in client.server_metadata else signed
    if asked["sub"] != signed["sub"]:
        raise ValueError("the user info is of someone other than the ID token")
    claims = {**asked, **signed}
    if "email" in signed and signed["email"] != asked.get("email", signed["email"]):
        claims["email_verified"] = signed.get("email_verified")  # the other answer vouches for another address
    return claims


def _failure(request: HttpRequest, error: Exception, status: int, text: str) -> HttpResponse:
    log.warning("A sign-in at the identity provider failed: %.300r", error)
    return error_page(request, status, "You are not signed in", f"{text} Try again, or sign in by a mailed code.")
