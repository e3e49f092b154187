"""A sweep is an array with one task for each combination of its parameters' values.

They go in the order of their names, since PostgreSQL keeps no other, and the last one changes fastest.
"""

import math
from collections.abc import Mapping, Sequence

Sweep = Mapping[str, Sequence[str]]


def size_of(sweep: Sweep) -> int:
    return math.prod(map(len, sweep.values()))


def strides(sweep: Sweep) -> dict[str, int]:
    """Return for each parameter how many tasks in a row share a value."""
    return {name: size_of({other: sweep[other] for other in sweep if other > name}) for name in sorted(sweep)}


def parameters_of(sweep: Sweep, task: int) -> dict[str, str]:
    return {name: sweep[name][task // stride % len(sweep[name])] for name, stride in strides(sweep).items()}
