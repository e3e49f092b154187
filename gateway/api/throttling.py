"""Requests a minute, for each token and each address. All web processes count together."""

import threading
import time
from typing import TYPE_CHECKING

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from accounts.models import Token
from core.shared_counts import SharedCounter

if TYPE_CHECKING:  # DRF's views import this module
    from rest_framework.views import APIView


class Meter:
    """DRF's own throttles copy a list of every recent request at each one, which is too slow at these rates."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts = SharedCounter("requests")
        self._minute = 0

    def seconds_to_wait(self, who: str, limit: int) -> float:
        minute, second = divmod(time.time(), 60)
        key = f"{minute:.0f} {who}"
        with self._lock:
            if minute != self._minute:
                self._counts.clear()
                self._minute = int(minute)
            self._counts.add(key, 1)
            return 60 - second if self._counts[key] > limit else 0


meter = Meter()


class TokenThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        key = request.auth.pk if isinstance(request.auth, Token) else request.user.pk
        self._seconds = meter.seconds_to_wait(f"caller {key}", settings.REQUESTS_PER_TOKEN) if key else 0
        return not self._seconds

    def wait(self) -> float:
        return self._seconds
