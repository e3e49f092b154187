"""Job arrays: `1-9:2`, `1,4-6` or `0-99%10`, as Slurm writes them."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from core.validation import BadValue, quote_value

MAX_TASKS = 10_000
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})(?::([0-9]{1,9}))?)?")


@dataclass(frozen=True)
class Array:
    ids: tuple[int, ...]  # ascending
    at_once: int | None = None
    renumbered: bool = False  # the scheduler cannot take these ids, and counts the tasks from 1

    @property
    def step(self) -> int | None:
        """Return the distance between the ids, or None unless they are evenly spaced."""
        steps = {second - first for first, second in pairwise(self.ids)} or {1}
        return steps.pop() if len(steps) == 1 else None

    @property
    def ranges(self) -> str:
        """Format the ids as the scheduler gets them."""
        if self.renumbered:
            return f"1-{len(self.ids)}"
        if self.step and len(self.ids) > 1:
            return f"{self.ids[0]}-{self.ids[-1]}" + (f":{self.step}" if self.step > 1 else "")
        runs = ([task for _, task in run] for _, run in groupby(enumerate(self.ids), lambda pair: pair[1] - pair[0]))
        return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def parse_array(text: str) -> Array:
    unreadable = BadValue(
        f"{quote_value(text)} is not a range of tasks.", 'Give one such as "1-10", "1-9:2" or "1-100%5".'
    )
    ranges, percent, at_once = "".join(text.split()).partition("%")
    if percent and not re.fullmatch("[0-9]{1,9}", at_once):
        raise unreadable
    ids: list[int] = []
    for part in ranges.removeprefix("[").removesuffix("]").split(","):
        if not (found := _RANGE.fullmatch(part)):
            raise unreadable
        first = int(found[1])
        last = int(found[2] or found[1])
        step = int(found[3] or 1)
        if last < first or not step:
            raise unreadable
        tasks = range(first, last + 1, step)
        if len(ids) + len(tasks) > MAX_TASKS:
            raise BadValue(f"The array has more than {MAX_TASKS} tasks.", "Split it, or do more work in each task.")
        ids += tasks
    return Array(tuple(sorted(set(ids))), int(at_once or 0) or None)
