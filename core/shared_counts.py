"""Counters of which each web process keeps its own, and learns the others' about once a second.

Limits are checked at every request, which must not cost a write to the database. `gateway/peers.py` does the exchange.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

MOST_KEYS = 500  # of each counter, the largest are shared

Counts = dict[str, dict[str, int]]

_counters: dict[str, "SharedCounter"] = {}
_elsewhere: dict[str, Counter[str]] = {}


class SharedCounter:
    """Its user keeps threads from changing it at once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._own: Counter[str] = Counter()
        _counters[name] = self

    def __getitem__(self, key: str) -> int:
        """Return the count of all processes."""
        return self._own[key] + (others[key] if (others := _elsewhere.get(self._name)) else 0)

    def add(self, key: str, count: int) -> None:
        self._own[key] += count
        if not self._own[key]:
            del self._own[key]

    def clear(self) -> None:
        self._own = Counter()

    def largest(self) -> dict[str, int]:
        return dict(Counter(dict(self._own)).most_common(MOST_KEYS))


def own_counts() -> Counts:
    return {name: counts for name, counter in list(_counters.items()) if (counts := counter.largest())}


def learn(others: Iterable[Mapping[str, Mapping[str, int]]]) -> None:
    """Replace what is known of the other processes' counts."""
    global _elsewhere
    totals: dict[str, Counter[str]] = {}
    for counts in others:
        for name, of_one in counts.items():
            totals.setdefault(name, Counter()).update(of_one)
    _elsewhere = totals
