from typing import TYPE_CHECKING, cast

from django.http import HttpRequest
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from accounts.codes import AccountCode
from accounts.models import Token, User
from accounts.permissions import require_admin, require_any_admin
from accounts.users.tokens import find_token
from core.errors import Forbidden, Problem

if TYPE_CHECKING:  # DRF's views import this module
    from rest_framework.views import APIView


def bearer_secret(request: HttpRequest) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def caller(request: Request) -> User:
    return cast(User, request.user)


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        if not (secret := bearer_secret(request)):
            return None
        if token := find_token(secret):
            return token.user, token
        raise AuthenticationFailed("The token is unknown, revoked or expired.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class OpenToAccountTokens:
    """Marks a view that a token for one account may use. Its `@action`s can override both attributes."""

    allows_account_token = True
    changes_nothing = False  # a read-only token may use it, whatever its method


class ForAdministrators:
    """Marks a view that is closed to everyone else. Its services, and its rows, keep each to their own sites."""

    needs_admin = True
    needs_all_sites = False


class MayUseApi(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        changes = request.method not in SAFE_METHODS and not getattr(view, "changes_nothing", False)
        if changes and isinstance(request.auth, Token) and request.auth.read_only:
            raise Forbidden(Problem(AccountCode.NOT_ALLOWED, "The token is read-only.", "Use another token."))
        if getattr(request.user, "only_account", None) and not getattr(view, "allows_account_token", False):
            detail = "The token is limited to the jobs and files of one account."
            raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Use another token."))
        if request.user.is_authenticated and getattr(view, "needs_admin", False):
            (require_admin if getattr(view, "needs_all_sites", False) else require_any_admin)(caller(request))
        return request.user.is_authenticated
