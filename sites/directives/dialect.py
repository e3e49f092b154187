"""What a script that was written for a scheduler expects: its directives, file names, variables and commands."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from sites.directives.lines import Line
from sites.directives.parsed import Requested
from sites.profiles.model import Profile
from sites.specs.arrays import Array
from sites.specs.diagnostics import Diagnostics
from sites.specs.verdict import Placement

TASK_ID = '"$JOBGATE_TASK_ID"'


@dataclass(frozen=True)
class JobFacts:
    """What a scheduler's variables tell a script."""

    placement: Placement
    tasks: int
    array: Array | None


class Dialect(ABC):
    """Where a method takes `native`, that is the dialect of the scheduler that will run the script."""

    name: ClassVar[str]
    title: ClassVar[str]

    # Directives

    obeys_pbs_lines: ClassVar[bool] = False
    requeue_options: ClassVar[Mapping[str, bool]] = {}  # in lower case, each with its meaning; the usual ones first

    @abstractmethod
    def directive_lines(self, script: str, found: Diagnostics) -> list[Line]: ...

    @abstractmethod
    def read(
        self, lines: list[Line], profile: Profile, native: "Dialect", found: Diagnostics, chosen_queue: str | None
    ) -> Requested:
        """Read the directives. `chosen_queue` is the queue that the request names, if it does."""

    # File names

    log_may_be_folder: ClassVar[bool] = False
    expanded_variables: ClassVar[tuple[str, ...]] = ()  # those that a directive's path may hold
    usual_placeholders: ClassVar[str]

    @abstractmethod
    def default_log(self, stream: str, *, is_array: bool) -> str:
        """Return the name that the scheduler gives a stream's file, in its own notation."""

    @abstractmethod
    def path_pattern(self, path: str, job_name: str, *, is_array: bool) -> str:
        """Turn the scheduler's placeholders into those of `Launch`. `job_name` is already safe in such a pattern."""

    def without_host(self, path: str) -> str:
        return path

    # Running a script under another scheduler

    variable_pattern: ClassVar[re.Pattern[str]]
    commands: ClassVar[Sequence[str]]  # those that another scheduler's site lacks
    launchers: ClassVar[Sequence[str]] = ()  # those that start a job's tasks
    stand_ins: ClassVar[Mapping[str, str]] = {}  # scripts that do the work of other schedulers' launchers here
    job_id: ClassVar[str]  # a shell word for the job's id, or its array's
    queue: ClassVar[str]  # likewise, for its queue

    @abstractmethod
    def variables(self, job: JobFacts, native: "Dialect") -> dict[str, object]:
        """Return the variables that this scheduler would set, each as a shell word."""

    @abstractmethod
    def array_variables(self, array: Array) -> dict[str, object]: ...


@dataclass(frozen=True)
class Dialects:
    """The dialect of a site's scheduler, and those that are translated there."""

    native: Dialect
    foreign: Sequence[Dialect]

    @property
    def all(self) -> list[Dialect]:
        return [self.native, *self.foreign]

    def of(self, requested: Requested) -> Dialect:
        """Return the script's dialect. A script without directives has the site's."""
        return next((each for each in self.foreign if each.name == requested.dialect), self.native)
