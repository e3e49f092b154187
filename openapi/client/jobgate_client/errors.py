"""What the client raises. A job that fails is no error: its state says so."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobgate_client.models import Problem


class JobgateError(Exception):
    """The message says what is wrong, and the fix."""


class NotLoggedIn(JobgateError):
    """There is no token, or the gateway does not take it."""


class Unreachable(JobgateError):
    """The gateway or its cluster gave no usable answer in time. What was asked for may or may not have happened."""


class StillRunning(JobgateError):
    """A wait has reached its timeout. The job goes on."""


class FilesDiffer(JobgateError):
    """A copy left the targets in `paths` as they are, since replacing them could lose work.

    It is raised after the other files, `copied` in number, have been copied.
    """

    def __init__(self, what: str, paths: list[str], copied: int = 0) -> None:
        super().__init__(what, paths, copied)
        self.paths = paths
        self.copied = copied

    def __str__(self) -> str:
        return f"{self.args[0]} To replace the target, use `jg cp --force`, or `overwrite=True` in Python."


class Refused(JobgateError):
    def __init__(self, status: int, problems: "list[Problem]") -> None:
        super().__init__(status, problems)
        self.status = status
        self.problems = problems

    @property
    def code(self) -> str:
        """Return the first problem's code. `docs/codes.md` lists them."""
        return self.problems[0].code

    def __str__(self) -> str:
        return "\n".join(f"{problem.detail} {problem.fix}" for problem in self.problems)
