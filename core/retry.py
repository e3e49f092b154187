"""Backing off after failures."""

import random
from datetime import timedelta


def pause(failures: int, longest: float) -> timedelta:
    """Return a pause that doubles with each failure, with jitter so that many waiters do not come back at once."""
    return timedelta(seconds=min(2 ** min(failures, 16), longest) * random.uniform(0.5, 1))
