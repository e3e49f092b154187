"""Limits on tries at signing in."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.codes import AccountCode
from accounts.models import SignInAttempt
from core.errors import Problem, Refusal


class TooManyAttempts(Refusal):
    """A limit is reached for now."""


@dataclass(frozen=True)
class Limit:
    what: str
    tries: int
    minutes: int

    @property
    def key(self) -> str:
        """Return a digest to store, since people sometimes type their password in place of their address."""
        return salted_hmac("attempt", repr(self), algorithm="sha256").hexdigest()


def count_attempt(*limits: Limit) -> QuerySet[SignInAttempt]:
    """Count an attempt, or refuse it if there were too many. Refused attempts do not prolong the lock."""
    now = timezone.now()
    SignInAttempt.objects.filter(expires_at__lte=now).delete()
    # Stored first and counted afterwards, so that tries at the same moment see each other.
    rows = SignInAttempt.objects.bulk_create(
        SignInAttempt(key=limit.key, expires_at=now + timedelta(minutes=limit.minutes)) for limit in limits
    )
    this_try = SignInAttempt.objects.filter(pk__in=[row.pk for row in rows])
    full = [limit for limit in limits if SignInAttempt.objects.filter(key=limit.key).count() > limit.tries]
    if full:
        ends = [min(SignInAttempt.objects.filter(key=each.key).values_list("expires_at", flat=True)) for each in full]
        this_try.delete()
        minutes = max(1, math.ceil((max(ends) - now).total_seconds() / 60))
        fix = "Try again in a minute." if minutes == 1 else f"Try again in {minutes} minutes."
        raise TooManyAttempts(Problem(AccountCode.NOT_ALLOWED, "There have been too many tries.", fix))
    return this_try


@contextmanager
def counting_failure(*limits: Limit) -> Iterator[None]:
    """Count an attempt only if the block raises."""
    this_try = count_attempt(*limits)
    yield
    this_try.delete()
