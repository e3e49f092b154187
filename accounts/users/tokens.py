"""API tokens. Only a hash is stored; a token is random enough to need no salt."""

import hashlib
import secrets
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import Token, User
from accounts.permissions import accounts_used_by
from core.codes import InputCode
from core.errors import Forbidden, Problem, Refusal
from core.prepared_queries import fetch
from core.validation import Name, StrictModel


class TokenSpec(StrictModel):
    """A new token."""

    name: Name = Field(description="What it is for.")
    read_only: bool = False
    account: UUID | None = Field(None, description="Limits it to the jobs and files of one account, as for CI.")
    admin: bool = Field(
        False, description="Gives it your rights as an administrator. Only a session can ask for that, and no token."
    )
    days: int = Field(365, ge=1, le=730, description="How long it works.")


def add_token(*, user: User, spec: TokenSpec, asked_by_token: bool = False) -> tuple[Token, str]:
    """Return the row and the secret, which cannot be had again."""
    if spec.admin:
        _check_admin_token(user, spec, asked_by_token)
    if spec.account and not accounts_used_by(user).filter(pk=spec.account).exists():
        detail = f"You have no account {spec.account}."
        fix = "Give the id of one of yours."
        raise Refusal(Problem(AccountCode.UNKNOWN_ACCOUNT, detail, fix, "account"))
    secret = f"jg_{secrets.token_urlsafe(32)}"
    expires_at = timezone.now() + timedelta(days=spec.days)
    with transaction.atomic():
        token = user.tokens.create(
            name=spec.name,
            digest=_digest(secret),
            read_only=spec.read_only,
            admin=spec.admin,
            account_id=spec.account,
            expires_at=expires_at,
        )
        record_event(EventKind.TOKEN_ADDED, subject=token, owner_id=user.pk, name=token.name, admin=token.admin)
    return token, secret


def _check_admin_token(user: User, spec: TokenSpec, asked_by_token: bool) -> None:
    """Refuse unless an administrator asks in person. Their session has passed the second factor, if they need one."""
    if not user.is_staff:
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, "You are not an administrator.", "Leave it out.", "admin"))
    if asked_by_token:
        detail = "A token cannot make a token with an administrator's rights."
        fix = "Sign in and make it on the page “Tokens”, or run `jobgate token add` on the gateway's host."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, fix, "admin"))
    if spec.account:
        detail = "A token for one account cannot have an administrator's rights."
        raise Refusal(Problem(InputCode.CONFLICTING_OPTIONS, detail, "Choose one of the two.", "admin"))


def revoke_token(*, token: Token, actor: User) -> None:
    with transaction.atomic():
        deleted, _ = Token.objects.filter(pk=token.pk).delete()
        if deleted:
            record_event(EventKind.TOKEN_REVOKED, subject=token, owner_id=token.user_id, actor=actor, name=token.name)


def find_token(secret: str) -> Token | None:
    """Find the valid token with this secret."""
    for token in fetch(_with_digest, _digest(secret)):
        if token.expires_at > timezone.now() and token.user.is_active:
            token.user.only_account = token.account_id
            token.user.admin_rights_withheld = not token.admin
            return token
    return None


def _with_digest(digest: str) -> QuerySet[Token]:
    return Token.objects.select_related("user").filter(digest=digest).order_by()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
