"""Signing in by a mailed code. Whoever asks gets the same answer, whether or not a mail goes out."""

import logging
import secrets
import time
from datetime import timedelta
from typing import TypedDict

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from accounts.attempts import Limit, TooManyTries, count_try, counting_failure
from accounts.codes import AccountCode
from accounts.letters import letter
from accounts.models import User
from accounts.outbox import queue_mails
from accounts.people import Person, invited, may_sign_in
from accounts.typed_codes import bare, spelled
from sites.problems import Forbidden, Problem
from sites.validation import validate

log = logging.getLogger(__name__)

MINUTES = 15
SUBJECT = "Your code for signing in"


class Challenge(TypedDict):
    """The asker's session keeps this, so a code works only in the browser that asked for it."""

    email: str
    nonce: str
    expires: float


def send_code(*, email: str, client: str, earlier: Challenge | None = None) -> Challenge:
    """Asking again repeats a code that still works: the first mail may only be slow."""
    email = validate(Person, {"email": email}).email
    count_try(Limit(f"code for {email} from {client}", 5, MINUTES), Limit(f"code for {email}", 20, 60))
    challenge = Challenge(email=email, nonce=secrets.token_hex(16), expires=time.time() + 60 * MINUTES)
    if earlier and earlier["email"] == email and earlier["expires"] > time.time():
        challenge["nonce"] = earlier["nonce"]
    if may_sign_in(email) and not _is_flood(email, client):
        mail = letter(
            email,
            SUBJECT,
            f"Enter this code on the page where you asked for it, at {settings.PUBLIC_URL}:",
            f"    {_code(challenge)}",
            f"It works once, for {MINUTES} minutes. Tell it to nobody. If you did not ask for it, ignore this mail.",
        )
        mail.expires_at = timezone.now() + timedelta(minutes=MINUTES)
        queue_mails([mail])
    return challenge


def redeem_code(*, challenge: Challenge, typed: str) -> User:
    with counting_failure(Limit(f"guess {challenge['nonce']}", 10, MINUTES)):
        is_right = constant_time_compare(bare(typed), bare(_code(challenge)))
        if not is_right or challenge["expires"] < time.time() or not may_sign_in(challenge["email"]):
            detail = f"The code is wrong, or over {MINUTES} minutes old."
            raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Check it, or ask for a new one."))
    with transaction.atomic():
        return invited(challenge["email"])


def _code(challenge: Challenge) -> str:
    digest = salted_hmac("mailed-code", f"{challenge['nonce']} {challenge['email']}", algorithm="sha256").digest()
    return spelled(int.from_bytes(digest), groups=2)


def _is_flood(email: str, client: str) -> bool:
    """Nobody gets a whole domain mailed. Only newcomers count, so a flood from a campus's NAT shuts no user out."""
    if User.objects.filter(email=email).exists():
        return False
    try:
        count_try(Limit(f"newcomers from {client}", 1000, 60))
    except TooManyTries:  # saying so would tell newcomers from users
        log.warning("Too many codes for new people were asked for from %s, so none is sent", client)
        return True
    return False
