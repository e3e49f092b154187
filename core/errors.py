"""How every layer says no: what is wrong, where, and what to do about it."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Self


class Code(StrEnum):
    """A stable name for a kind of problem. Each member carries its meaning, from which `docs/codes.md` is made."""

    meaning: str

    def __new__(cls, value: str, meaning: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        member.meaning = meaning
        return member


@dataclass(frozen=True)
class Problem:
    """One error or warning. `field` is a dotted path into the request, `line` a line of its script."""

    code: Code
    detail: str
    fix: str
    field: str | None = None
    line: int | None = None

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"code": self.code.value}

    def __str__(self) -> str:
        return f"{self.field}: {self.detail} {self.fix}" if self.field else f"{self.detail} {self.fix}"


class Refusal(Exception):
    """A well-formed request that the rules do not allow."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class Malformed(Refusal):
    """Input that cannot be read as a request."""


class Forbidden(Refusal):
    """An action that this person may not take."""


class Conflict(Refusal):
    """An action that the object's present state rules out."""


class Unavailable(Refusal):
    """Something that may well work a little later."""
