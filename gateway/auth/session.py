"""From a first proof of who someone is to their session. Every way of signing in ends here."""

import time
from enum import Enum, auto
from typing import TypedDict
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.base_user import AbstractBaseUser
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from accounts.auth.totp import has_second_factor, new_secret
from accounts.codes import AccountCode
from accounts.models import User
from accounts.users.terms import sites_with_terms_to_accept
from core.encryption import decrypt, encrypt
from core.errors import Forbidden, Problem

HALFWAY_SECONDS = 10 * 60
ADMIN_SESSION_SECONDS = 12 * 3600


class Proof(Enum):
    PROVIDER = auto()
    MAILED_CODE = auto()
    PASSWORD = auto()


class Halfway(TypedDict):
    """An administrator who has yet to give the second factor. Until then the session is nobody's."""

    user: int
    password_digest: str
    expires: float
    destination: str
    secret_to_enrol: str  # encrypted, as sessions are kept in the database


class OneFactorBackend(ModelBackend):
    """Keeps the sessions that are not good enough for an administrator. They end if the person is made one."""

    def authenticate(self, *args: object, **credentials: object) -> None:
        return None

    def get_user(self, user_id: int) -> AbstractBaseUser | None:  # type: ignore[override]
        return User.objects.filter(pk=user_id, is_active=True, is_staff=False).first()


def destination_of(request: HttpRequest, default: str = "/") -> str:
    wanted = request.POST.get("next") or request.GET.get("next", "")
    return wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else default


def enter(request: HttpRequest, user: User, proof: Proof, destination: str) -> HttpResponse:
    if sites_with_terms_to_accept(user).exists():
        destination = f"{reverse('terms')}?{urlencode({'next': destination})}"
    is_enrolled = user.is_staff and has_second_factor(user)
    needs_one = user.is_staff and settings.SECOND_FACTOR_REQUIRED and proof != Proof.PROVIDER
    if not is_enrolled and not needs_one:
        open_session(request, user)
        return HttpResponseRedirect(destination)
    if not is_enrolled and proof != Proof.PASSWORD:  # or whoever reads the mailbox could bring a factor of their own
        detail = "A mailed code alone does not sign an administrator in."
        fix = "Use your university login, or sign in with a password once to set up a second factor."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, fix))
    request.session.flush()
    request.session["halfway"] = Halfway(
        user=user.pk,
        password_digest=user.get_session_auth_hash(),
        expires=time.time() + HALFWAY_SECONDS,
        destination=destination,
        secret_to_enrol="" if is_enrolled else encrypt(new_secret()),
    )
    return redirect("second_factor")


def who_is_halfway(request: HttpRequest) -> tuple[User, Halfway] | None:
    halfway: Halfway | None = request.session.get("halfway")
    if not halfway or halfway["expires"] < time.time():
        return None
    if halfway["secret_to_enrol"] and not decrypt(halfway["secret_to_enrol"]):  # begun before an upgrade
        return None
    user = User.objects.filter(pk=halfway["user"], is_active=True).first()
    return (user, halfway) if user and user.get_session_auth_hash() == halfway["password_digest"] else None


def open_session(request: HttpRequest, user: User) -> None:
    request.session.flush()  # with the code or the half-done sign-in that led here
    request.session.clear_expired()
    full, one_factor = settings.AUTHENTICATION_BACKENDS
    login(request, user, full if user.is_staff else one_factor)
    if user.is_staff:
        request.session.set_expiry(ADMIN_SESSION_SECONDS)
