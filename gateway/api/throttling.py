"""Requests a minute, for each token and each address. Each web process counts for itself."""

import threading
import time
from collections import Counter
from typing import TYPE_CHECKING

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from accounts.models import Token

if TYPE_CHECKING:  # DRF's views import this module
    from rest_framework.views import APIView


class Meter:
    """DRF's own throttles copy a list of every recent request at each one, which is too slow at these rates."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: Counter[object] = Counter()
        self._until = 0.0

    def seconds_to_wait(self, key: object, limit: int) -> float:
        now = time.monotonic()
        with self._lock:
            if now >= self._until:
                self._counts = Counter()
                self._until = now + 60
            self._counts[key] += 1
            return self._until - now if self._counts[key] > limit else 0


meter = Meter()


class TokenThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        key = request.auth.pk if isinstance(request.auth, Token) else request.user.pk
        self._seconds = meter.seconds_to_wait(key, settings.REQUESTS_PER_TOKEN) if key else 0
        return not self._seconds

    def wait(self) -> float:
        return self._seconds
