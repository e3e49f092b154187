"""Grid Engine: one sge_qmaster, and an sge_execd for each node of the layout.

Grid Engine can only listen on every address. socket_wrapper turns its TCP sockets into Unix sockets in the sandbox's
folder, which also gives each node an address of its own.
"""

import hashlib
import re
from functools import partial
from pathlib import Path

from sites.profiles.model import Profile
from sites.sandbox.daemon import accepts
from sites.sandbox.errors import SandboxUnavailable
from sites.sandbox.gridengine import objects, scripts
from sites.sandbox.layout import Layout
from sites.sandbox.machine import HOST_NAME, USER, Machine
from sites.sandbox.scheduler_setup import SchedulerSetup

PACKAGES = ["gridengine-master", "gridengine-exec", "gridengine-client", "gridengine-common", "libsocket-wrapper"]
INTERFACES = range(10, 65)  # socket_wrapper's interface N is 127.0.0.N
QMASTER_PORT = 6444
CLIENTS = "qacct qalter qconf qdel qhold qhost qmod qping qquota qresub qrls qrsh qselect qstat qsub"


def environment(machine: Machine) -> dict[str, str]:
    ports = {"SGE_QMASTER_PORT": str(QMASTER_PORT), "SGE_EXECD_PORT": str(QMASTER_PORT + 1)}
    return {"SGE_ROOT": f"{machine.base}/sge", "SGE_CELL": "default", **ports}


class GridEngineSetup(SchedulerSetup):
    def packages(self) -> list[str]:
        return PACKAGES

    def environment(self, machine: Machine) -> dict[str, str]:
        return environment(machine)

    def start(self, machine: Machine) -> None:
        _Daemons(machine, self.layout, self.profile).start()


class _Daemons:
    def __init__(self, machine: Machine, layout: Layout, profile: Profile) -> None:
        hosts = [HOST_NAME, *(node.name for node in layout.nodes)]
        if len(hosts) > len(INTERFACES):
            raise SandboxUnavailable(
                f"Grid Engine's sandbox has room for {len(INTERFACES) - 1} nodes. List fewer kinds."
            )
        self.machine = machine
        self.layout = layout
        self.profile = profile
        self.interfaces = dict(zip(hosts, INTERFACES, strict=False))
        self.programs = machine.find("usr/lib/gridengine")
        self.shared = machine.find("usr/share/gridengine")
        self.root = machine.directory("sge", owner=machine.uid)
        self.as_root = len(machine.uids) > 1

    def start(self) -> None:
        machine = self.machine
        machine.set_hosts({host: f"127.0.0.{number}" for host, number in self.interfaces.items()})
        machine.empty_directory("sockets", owner=machine.uid, mode=0o1777 if self.as_root else 0o700)
        for client in CLIENTS.split():
            machine.command(f"bin/{client}", self.programs / client, env=self._env(HOST_NAME))
        # Without -bg the shepherd writes its trace to the job's terminal, and qrsh fails.
        machine.write("libexec/shepherd", f"#!/bin/sh\nexec {self.programs}/sge_shepherd -bg\n", mode=0o755)
        for arch in ("lx-amd64", "lx-arm64"):
            starter = f'#!/bin/sh\nexec {self.programs}/qrsh_starter "$@"\n'
            machine.write(f"sge/utilbin/{arch}/qrsh_starter", starter, mode=0o755)
        scripts.write(machine, self.layout, self.profile)
        complexes = objects.complexes(self.profile)
        tmpdir = machine.empty_directory("tmp", owner=machine.uid, mode=0o1777 if self.as_root else 0o700)
        settings = list(objects.objects(self.layout, self.profile, tmpdir))
        configuration = self._configuration()
        # The spool, with its queued jobs, is kept for as long as the set-up is the same.
        digest = hashlib.sha256(repr([configuration, complexes, settings, machine.uids]).encode()).hexdigest()
        stamp = self.root / "spool" / digest
        if not stamp.exists():
            self._create_spool(configuration, complexes)
        launch = machine.launch(self._relocated("sge_qmaster"), env=self._env(HOST_NAME) | {"SGE_ND": "1"})
        machine.add_daemon("sge_qmaster", launch, ready=self._master_is_open).start()
        if not stamp.exists():
            self._add_objects(settings)
            stamp.touch()
        self._start_nodes()

    def _env(self, host: str) -> dict[str, str]:
        wrapper = self.machine.find("usr/lib/*/libsocket_wrapper.so")
        return environment(self.machine) | {
            "LD_PRELOAD": f"{self.machine.accounts_env['LD_PRELOAD']}:{wrapper}",
            "NSS_WRAPPER_HOSTNAME": host,
            "SOCKET_WRAPPER_DIR": f"{self.machine.base}/sockets",
            "SOCKET_WRAPPER_DIR_ALLOW_ORIG": "1",  # the real path may be too long for a socket
            "SOCKET_WRAPPER_DEFAULT_IFACE": str(self.interfaces[host]),
        }

    def _relocated(self, name: str) -> Path:
        """Make a copy of a program that seeks its spooling library on the library path: Debian builds the folder in."""
        built_in = b"/usr/lib/gridengine/%s%s"
        copy = self.machine.write(f"libexec/{name}", "", mode=0o755)
        copy.write_bytes((self.programs / name).read_bytes().replace(built_in, b"%s%s".ljust(len(built_in), b"\0")))
        return copy

    def _changed(self, name: str, settings: dict[str, object]) -> str:
        """Return one of the package's files of settings, with some replaced."""
        text = (self.shared / name).read_text()
        for setting, value in settings.items():
            text = re.sub(rf"(?m)^{setting}\s.*$", f"{setting} {value}", text)
        return text

    def _gid_range(self, number: int) -> str:
        """Give a node its range of group ids.

        A node finds a job's processes by a group id, all over the machine. So no two nodes may share one.
        """
        first = 1_000_000 + 25_600 * self.machine.ports.of("sshd") + 100 * number
        return f"{first}-{first + 99}"

    def _configuration(self) -> str:
        libexec = self.machine.base / "libexec"
        settings = {
            "execd_spool_dir": self.root / "spool/nodes",
            "mailer": "/bin/true",
            "load_sensor": libexec / "load-sensor",
            "prolog": f"root@{libexec}/prolog" if self.as_root else libexec / "prolog",
            "shepherd_cmd": libexec / "shepherd",
            "gid_range": self._gid_range(0),
            "min_uid": 0,
            "min_gid": 0,
            "load_report_time": "00:00:02",
            "execd_params": "INHERIT_ENV=false",
            "reporting_params": "accounting=true reporting=false flush_time=00:00:01 accounting_flush_time=00:00:00",
        }
        return self._changed("default-configuration", settings)

    def _create_spool(self, configuration: str, complexes: dict[str, str]) -> None:
        machine = self.machine
        for name in ("default", "spool", "setup"):
            machine.empty_directory(f"sge/{name}", owner=machine.uid)
        for name in ("default/common", "spool/qmaster", "spool/nodes"):
            machine.directory(f"sge/{name}", owner=machine.uid)
        spool = f"{self.root}/default/common;{self.root}/spool/qmaster"
        bootstrap = {
            # As root, sge_execd would keep changing to this user, and the loader then ignores the library path.
            "admin_user": "none" if self.as_root else USER,
            "spooling_method": "classic",
            "spooling_lib": "libspoolc",
            "spooling_params": spool,
            "binary_path": self.programs,
            "qmaster_spool_dir": self.root / "spool/qmaster",
        }
        machine.write("sge/default/common/bootstrap", self._changed("default-bootstrap", bootstrap))
        machine.write("sge/default/common/act_qmaster", f"{HOST_NAME}\n", owner=machine.uid)
        resources = self.shared / "util/resources"
        stock = {path.name: path.read_text() for path in (resources / "centry").iterdir()}
        for name, text in (stock | complexes).items():
            machine.write(f"sge/setup/complexes/{name}", text)
        defaults = self._relocated("spooldefaults.bin")
        self._run(
            f"{self._relocated('spoolinit')} classic libspoolc '{spool}' init",
            f"{defaults} configuration {machine.write('sge/setup/global', configuration)}",
            f"{defaults} complexes {self.root}/setup/complexes",
            f"{defaults} usersets {resources}/usersets",
            f"{defaults} managers {USER} root",
        )

    def _add_objects(self, settings: list[tuple[str, str]]) -> None:
        qconf = self.programs / "qconf"
        hosts = ",".join(self.interfaces)
        files = [(option, self.machine.write(f"sge/setup/{n}", text)) for n, (option, text) in enumerate(settings)]
        for number, node in enumerate(self.layout.nodes):  # the file's name says which host it is for
            own = self.machine.write(f"sge/setup/hosts/{node.name}", f"gid_range {self._gid_range(number)}\n")
            files.append(("-Aconf", own))
        scheduler = self.machine.write("sge/setup/scheduler", "", owner=self.machine.uid)
        edits = " ".join(f"-e 's/^{name} .*/{name} {value}/'" for name, value in objects.SCHEDULER.items())
        self._run(
            f"{qconf} -as {hosts}",
            *(f"{qconf} {option} {path}" for option, path in files),
            f"{qconf} -ssconf | sed {edits} > {scheduler}",
            f"{qconf} -Msconf {scheduler}",
        )

    def _start_nodes(self) -> None:
        nodes = []
        for node in self.layout.nodes:
            env = self._env(node.name) | {"SGE_ND": "1"}
            launch = self.machine.launch(self.programs / "sge_execd", env=env, root=self.as_root)
            ready = partial(self._node_is_open, node.name)
            nodes.append(self.machine.add_daemon(f"sge_execd:{node.name}", launch, ready=ready))
            nodes[-1].spawn()
        for daemon in nodes:
            daemon.wait_until_ready()

    def _node_is_open(self, name: str) -> bool:
        if not self._says("gpu.ndev", "qconf", "-se", name):
            return False
        # For `qrsh -inherit`. A killed daemon leaves its socket behind, and its load values too.
        socket = self.machine.base / "sockets" / f"T{self.interfaces[name]:02X}{QMASTER_PORT + 1:04X}"
        if not accepts(socket):
            return False
        socket.chmod(0o777)
        return True

    def _master_is_open(self) -> bool:
        if not self._says("", "qconf", "-sh"):
            return False
        for socket in (self.machine.base / "sockets").glob(f"*{QMASTER_PORT:04X}"):
            socket.chmod(0o777)  # so that every account can connect
        return True

    def _run(self, *commands: str) -> None:
        self.machine.launch("sh", "-ex", env=self._env(HOST_NAME)).check("\n".join(commands))

    def _says(self, text: str, client: str, *arguments: str) -> bool:
        result = self.machine.launch(self.programs / client, *arguments, env=self._env(HOST_NAME)).run()
        return result.returncode == 0 and text in result.stdout
