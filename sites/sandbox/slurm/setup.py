"""Starting Slurm's daemons in order."""

from sites.sandbox.machine import Machine
from sites.sandbox.scheduler_setup import SchedulerSetup
from sites.sandbox.slurm import accounting, daemons


class SlurmSetup(SchedulerSetup):
    def packages(self) -> list[str]:
        return accounting.PACKAGES + daemons.PACKAGES if self.with_accounting else daemons.PACKAGES

    def environment(self, machine: Machine) -> dict[str, str]:
        return daemons.environment(machine)

    def start(self, machine: Machine) -> None:
        daemons.start_munge(machine)
        settings = accounting.settings(machine) if self.with_accounting else {}
        daemons.configure(machine, self.layout, self.profile, settings | self.settings, qos=self.with_accounting)
        if self.with_accounting:
            accounting.start(machine, self.layout)
        daemons.start(machine, self.layout)
