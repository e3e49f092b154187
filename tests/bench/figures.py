"""A row of the benchmark's table."""

import statistics
import time
from dataclasses import dataclass


@dataclass
class Figure:
    """`limit` is the most that the ratio of the medians may be, or with `by="difference"` their difference.

    Without a baseline it is the most that our median may be.
    """

    work: str
    ours: list[float]
    theirs: list[float] | None
    limit: float | None
    unit: str = "s"
    by: str = "ratio"
    is_floor: bool = False  # the limit is the least

    def __str__(self):
        ours, theirs = statistics.median(self.ours), statistics.median(self.theirs or [0])
        is_ratio = self.theirs and self.by == "ratio"
        score = ours / theirs if is_ratio else ours - theirs
        unit = "" if is_ratio else f" {self.unit}"
        result = f"{score:.3g}{unit}" if self.theirs else ""
        is_met = score >= self.limit if self.is_floor else self.limit is None or score <= self.limit
        target = "" if self.limit is None else f"{self.limit:g}{unit}, {'met' if is_met else 'MISSED'}"
        return f"| {self.work} | {self._spread(self.ours)} | {self._spread(self.theirs)} | {result} | {target} |"

    def _spread(self, values):
        if not values:
            return ""
        median = statistics.median(values)
        factor, unit = (1000, "ms") if self.unit == "s" and median < 1 else (1, self.unit)
        median, least, most = (f"{float(f'{each * factor:.3g}'):g}" for each in (median, min(values), max(values)))
        return f"{median} {unit}".strip() + (f" ({least} to {most})" if len(values) > 1 else "")


HEAD = "| Work | jobgate: median (range) | Baseline | Ratio or difference | Target |\n|---|---|---|---|---|"


def timed(work, *args):
    began = time.perf_counter()
    work(*args)
    return time.perf_counter() - began
