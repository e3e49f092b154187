"""Signing in by a mailed code. Whoever asks gets the same answer, whether or not a mail goes out."""

import logging
import secrets
import time
from datetime import timedelta
from typing import TypedDict

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from accounts.auth.code_format import format_code, normalize_code
from accounts.auth.rate_limits import Limit, TooManyAttempts, count_attempt, counting_failure
from accounts.codes import AccountCode
from accounts.mail.messages import render_mail
from accounts.mail.outbox import queue_mails
from accounts.models import User
from accounts.users.users import Person, get_or_create_user, may_sign_in
from core.errors import Forbidden, Problem
from core.validation import validate

log = logging.getLogger(__name__)

MINUTES = 15


class Challenge(TypedDict):
    """The asker's session keeps this, so a code works only in the browser that asked for it."""

    email: str
    nonce: str
    expires: float


def send_code(*, email: str, client: str, earlier: Challenge | None = None) -> Challenge:
    """Mail a sign-in code. A repeated request gets the same code, since the first mail may only be slow."""
    email = validate(Person, {"email": email}).email
    count_attempt(Limit(f"code for {email} from {client}", 5, MINUTES), Limit(f"code for {email}", 20, 60))
    challenge = Challenge(email=email, nonce=secrets.token_hex(16), expires=time.time() + 60 * MINUTES)
    if earlier and earlier["email"] == email and earlier["expires"] > time.time():
        challenge["nonce"] = earlier["nonce"]
    if may_sign_in(email) and not _is_flood(email, client):
        mail = render_mail(email, "sign_in_code", code=_code(challenge), minutes=MINUTES)
        mail.expires_at = timezone.now() + timedelta(minutes=MINUTES)
        queue_mails([mail])
    return challenge


def redeem_code(*, challenge: Challenge, typed: str) -> User:
    with counting_failure(Limit(f"guess {challenge['nonce']}", 10, MINUTES)):
        is_right = constant_time_compare(normalize_code(typed), normalize_code(_code(challenge)))
        if not is_right or challenge["expires"] < time.time() or not may_sign_in(challenge["email"]):
            detail = f"The code is wrong, or over {MINUTES} minutes old."
            raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Check it, or ask for a new one."))
    with transaction.atomic():
        return get_or_create_user(challenge["email"])


def _code(challenge: Challenge) -> str:
    digest = salted_hmac("mailed-code", f"{challenge['nonce']} {challenge['email']}", algorithm="sha256").digest()
    return format_code(int.from_bytes(digest), groups=2)


def _is_flood(email: str, client: str) -> bool:
    """Return True if this client has asked for too many codes to unknown addresses.

    Known users do not count, so a flood from behind a campus's NAT locks none of them out.
    """
    if User.objects.filter(email=email).exists():
        return False
    try:
        count_attempt(Limit(f"newcomers from {client}", 1000, 60))
    except TooManyAttempts:  # saying so would tell newcomers from users
        log.warning("Too many codes for new people were asked for from %s, so none is sent", client)
        return True
    return False
