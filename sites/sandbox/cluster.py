"""A site's cluster in a folder: its scheduler and nodes behind an sshd."""

import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from sites.profiles.model import Profile
from sites.sandbox import logins, sshd
from sites.sandbox.daemon import Daemon
from sites.sandbox.gridengine.daemons import GridEngineSetup
from sites.sandbox.launching import Launch
from sites.sandbox.layout import layout_of
from sites.sandbox.machine import USER, Machine, silent
from sites.sandbox.scheduler_setup import SchedulerSetup
from sites.sandbox.slurm.setup import SlurmSetup
from sites.schedulers.registry import scheduler_of

LoginShell = Literal["bash", "tcsh"]
SETUPS: dict[str, type[SchedulerSetup]] = {"slurm": SlurmSetup, "sge": GridEngineSetup}


class Cluster:
    host = "127.0.0.1"
    user = USER
    port: int

    def __init__(
        self,
        folder: Path,
        profile: Profile,
        *,
        accounting: bool = False,
        pool: int = 0,
        slurm_conf: dict[str, str] | None = None,
        login_shell: LoginShell = "bash",
        progress: Callable[[str], None] = silent,
    ) -> None:
        self.folder = folder.resolve()
        self.profile = profile
        self.layout = layout_of(profile)
        self.pool = [f"pool{number}" for number in range(1, pool + 1)]
        self.key = self.folder / "id_ed25519"
        self.known_hosts = self.folder / "known_hosts"
        self.home = self.home_of(self.user)
        self.shells: dict[str, Launch] = {}
        self._scheduler = SETUPS[profile.scheduler](self.layout, profile, accounting, slurm_conf or {})
        self._login_shell = login_shell
        self._progress = progress
        self._machine: Machine | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        if self._machine:
            return
        packages = [sshd.PACKAGES + logins.PACKAGES, ["libnss-wrapper"], logins.ACL_PACKAGES]
        packages.append(self._scheduler.packages())
        if self._login_shell == "tcsh":
            packages.append(["tcsh"])
        self._machine = Machine(self.folder, packages, cache=self.folder / "packages", progress=self._progress)
        try:
            self._start_on(self._machine)
        except BaseException:
            self.stop()
            raise

    def _start_on(self, machine: Machine) -> None:
        if self.pool:
            machine.require_several_users()
        self.shells = logins.create_accounts(machine, [self.user, *self.pool], self._login_shell)
        logins.write_acl_commands(machine)
        modulecmd = logins.write_modules(machine, self.profile)
        self._progress(f"Starting {scheduler_of(self.profile).dialect.title}")
        logins.write_profiles(machine, self._scheduler.environment(machine), modulecmd)
        self._scheduler.start(machine)
        self._progress("Starting sshd")
        sshd.add_sshd(machine).start()
        self.port = machine.ports.of("sshd")

    def stop(self) -> None:
        """End every daemon, session and job. The homes, the keys and the scheduler's state stay."""
        if machine := self._machine:
            self._machine = None
            self.shells = {}
            # Killed, slurmctld would forget its last seconds, and at the next start run finished jobs again.
            machine.close(gently=["slurmctld"])

    def start_sshd(self, name: str, *lines: str) -> int:
        """Start the daemon `sshd:NAME`, with further lines of sshd_config, and return its port."""
        assert self._machine
        sshd.further_sshd(self._machine, f"sshd:{name}", lines).start()
        return self._machine.ports.of(f"sshd:{name}")

    def home_of(self, user: str) -> Path:
        return self.folder / "home" / user

    def run(
        self, command: str, *, user: str | None = None, input: str | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Run `command` in a bash login shell, without SSH. What it leaves in the background ends with it."""
        shell = self.shells[user or self.user]
        return replace(shell, argv=[*shell.argv, command]).run(input)

    @property
    def daemons(self) -> dict[str, Daemon]:
        return self._machine.daemons if self._machine else {}

    def daemon(self, name: str) -> Daemon:
        if name not in self.daemons:
            raise KeyError(f"{name} is not one of this cluster's daemons: {', '.join(self.daemons)}")
        return self.daemons[name]
