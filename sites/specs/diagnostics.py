"""Collecting the errors and warnings of one check, so that all are reported at once."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from core.errors import Code, Problem
from core.validation import BadValue
from sites.specs.job import Resources
from sites.specs.wording import Change, Share, ask_for

MAX_PER_CODE = 20


@dataclass
class Diagnostics:
    """`about` is a field's name or a line of the script. `lines` holds the line from which a field got its value."""

    prefix: str = "resources"
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    lines: dict[str, int] = field(default_factory=dict)
    shares: dict[str, Share] = field(default_factory=dict)  # the fields that the script does not give as totals
    counts: Counter[Code] = field(default_factory=Counter)

    def error(self, code: Code, about: str | int, detail: str, fix: str) -> None:
        self._add(self.errors, code, about, detail, fix)

    def warn(self, code: Code, about: str | int, detail: str, fix: str) -> None:
        self._add(self.warnings, code, about, detail, fix)

    def ask_for(self, *choices: Change) -> str:
        """Word a fix in the script's own terms."""
        return ask_for(*choices, shares=self.shares)

    @property
    def hopeless(self) -> bool:
        """Return True once there are too many errors to go on. Each unknown name is compared with every known one."""
        return len(self.errors) >= MAX_PER_CODE

    @contextmanager
    def reading(self, about: str | int) -> Iterator[None]:
        """Turn a BadValue into an error, and go on."""
        try:
            yield
        except BadValue as bad:
            self.error(bad.code, about, bad.detail, bad.fix)

    def _add(self, problems: list[Problem], code: Code, about: str | int, detail: str, fix: str) -> None:
        self.counts[code] += 1
        if problems and self.counts[code] > MAX_PER_CODE:
            return
        line = about if isinstance(about, int) else self.lines.get(about)
        name = "script" if line else str(about)
        if about in Resources.model_fields:
            name = f"{self.prefix}.{about}"
        problems.append(Problem(code, detail, fix, name, line))
