"""An administrator's second factor: an authenticator app's codes (RFC 6238), and recovery codes."""

import base64
import hashlib
import secrets
import time
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.conf import settings
from django.db import transaction
from django.utils.crypto import constant_time_compare

from accounts.auth.code_format import format_code, normalize_code
from accounts.auth.rate_limits import Limit, counting_failure
from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.mail.messages import mail_to
from accounts.models import RecoveryCode, SecondFactor, User
from core.encryption import decrypt, encrypt
from core.errors import Conflict, Forbidden, Problem

STEP_SECONDS = 30
RECOVERY_CODES = 10

_WRONG = Problem(
    AccountCode.NOT_ALLOWED,
    "The code is wrong, or was used before.",
    "Enter the next one, and check the phone's clock.",
)
_KEY_LOST = Problem(
    AccountCode.NOT_ALLOWED,
    "The app's codes cannot be checked, since the gateway's secret key was replaced and not kept.",
    "Enter a recovery code, or have `jobgate user reset` run for you.",
)


def new_secret() -> str:
    return base64.b32encode(secrets.token_bytes(20)).decode()


def link_for_app(user: User, secret: str) -> str:
    return _totp(secret).get_provisioning_uri(user.email, f"jobgate at {urlsplit(settings.PUBLIC_URL).hostname}")


def has_second_factor(user: User) -> bool:
    return SecondFactor.objects.filter(user=user).exists()


def enrol(*, user: User, secret: str, typed: str) -> list[str]:
    """Return the recovery codes, which cannot be had again."""
    if not (step := _step_of(secret, typed)):
        raise Forbidden(_WRONG)
    codes = [format_code(secrets.randbits(128), groups=4) for _ in range(RECOVERY_CODES)]
    with transaction.atomic():
        fields = {"secret": encrypt(secret), "last_step": step}
        factor, is_new = SecondFactor.objects.get_or_create(user=user, defaults=fields)
        if not is_new:
            raise Conflict(Problem(AccountCode.WRONG_STATE, "You have a second factor already.", "Sign in again."))
        RecoveryCode.objects.bulk_create(RecoveryCode(factor=factor, digest=_digest(code)) for code in codes)
        record_event(EventKind.USER_SECOND_FACTOR_ADDED, subject=user, owner_id=user.pk, actor=user)
        mail_to(user.email, "second_factor_added", user=user)
    return codes


def verify(*, user: User, typed: str) -> None:
    """Take a code of the app's, or a recovery code. Either works once."""
    limits = Limit(f"second factor of {user.pk}", 5, 5), Limit(f"second factor of {user.pk}", 30, 24 * 60)
    with counting_failure(*limits), transaction.atomic():
        factor = SecondFactor.objects.filter(user=user)
        secret = decrypt(factor.get().secret)
        step = _step_of(secret, typed) if secret else None
        if step and factor.filter(last_step__lt=step).update(last_step=step):
            return
        unused = RecoveryCode.objects.filter(factor__user=user)
        if not unused.filter(digest=_digest(typed)).delete()[0]:
            raise Forbidden(_WRONG if secret else _KEY_LOST)
        record_event(EventKind.USER_RECOVERY_CODE_USED, subject=user, owner_id=user.pk, actor=user)
        mail_to(user.email, "recovery_code_used", user=user, left=unused.count())


def _totp(secret: str) -> TOTP:
    return TOTP(base64.b32decode(secret), 6, SHA1(), STEP_SECONDS)  # what every app understands


def _step_of(secret: str, typed: str) -> int | None:
    now = int(time.time()) // STEP_SECONDS
    for step in (now + 1, now, now - 1):  # clocks differ, and typing takes time
        if constant_time_compare(_totp(secret).generate(step * STEP_SECONDS), normalize_code(typed)):
            return step
    return None


def _digest(code: str) -> str:
    return hashlib.sha256(normalize_code(code).encode()).hexdigest()
