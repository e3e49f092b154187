"""What a scheduler needs in order to run in the sandbox."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from sites.profiles.model import Profile
from sites.sandbox.layout import Layout
from sites.sandbox.machine import Machine


@dataclass
class SchedulerSetup(ABC):
    layout: Layout
    profile: Profile
    with_accounting: bool
    settings: dict[str, str]  # further lines of its configuration

    @abstractmethod
    def packages(self) -> list[str]: ...

    @abstractmethod
    def environment(self, machine: Machine) -> dict[str, str]:
        """Return the variables that a login shell needs."""

    @abstractmethod
    def start(self, machine: Machine) -> None: ...
