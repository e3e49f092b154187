"""Slurm and munge: one slurmctld, and a slurmd for each node of the layout."""

import math
import secrets
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from sites.profiles.model import Profile
from sites.sandbox.daemon import accepts
from sites.sandbox.launching import SYSTEM_PATH
from sites.sandbox.layout import Layout, Node, Queue
from sites.sandbox.machine import HOST_NAME, USER, Machine
from sites.schedulers.slurm.settings import SlurmSettings

PACKAGES = ["slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins", "munge"]
CLUSTER_NAME = "sandbox"


def environment(machine: Machine) -> dict[str, str]:
    return {"SLURM_CONF": f"{machine.base}/etc/slurm.conf"}


def shared_settings(machine: Machine) -> dict[str, object]:
    """Return what slurm.conf and slurmdbd.conf must agree on."""
    return {
        "AuthInfo": f"socket={machine.base}/munge/socket",
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "PluginDir": machine.find("usr/lib/*/slurm-wlm"),
        "SlurmUser": USER,
    }


def as_conf(settings: Mapping[str, object], separator: str = "\n") -> str:
    return separator.join(f"{name}={value}" for name, value in settings.items() if value not in (None, "")) + "\n"


def program(machine: Machine, name: str) -> Path:
    """Link a daemon under its usual name.

    Debian calls it NAME-wlm, but Slurm's plugins go by the program's name: slurmd would drop its GPUs.
    """
    return machine.link(f"libexec/{name}", machine.find(f"usr/sbin/{name}*"))


def start_munge(machine: Machine) -> None:
    folder = machine.directory("munge", owner=machine.uid)
    key = machine.write_once("munge/key", secrets.token_hex(64), owner=machine.uid, mode=0o600)
    files = [f"--key-file={key}", f"--socket={folder}/socket", f"--pid-file={folder}/pid", f"--seed-file={folder}/seed"]
    # --force: munged would otherwise object to the permissions of the folders above ours.
    launch = machine.launch(machine.find("usr/sbin/munged"), "--foreground", "--force", *files)
    machine.add_daemon("munged", launch, ready=lambda: accepts(folder / "socket")).start()


def configure(machine: Machine, layout: Layout, profile: Profile, extra: Mapping[str, object], *, qos: bool) -> None:
    state = machine.directory("slurm", owner=machine.uid)
    settings = shared_settings(machine) | {
        "ClusterName": CLUSTER_NAME,
        "SlurmctldHost": f"{HOST_NAME}(127.0.0.1)",
        "SlurmctldPort": machine.ports.of("slurmctld"),
        "SlurmdUser": "root" if len(machine.uids) > 1 else USER,
        "StateSaveLocation": machine.directory("slurm/state", owner=machine.uid),
        "SlurmdSpoolDir": f"{state}/%n",
        "SlurmctldPidFile": f"{state}/slurmctld.pid",
        "SlurmdPidFile": f"{state}/%n.pid",
        "SlurmdLogFile": f"{state}/%n.log",
        "SlurmdParameters": "config_overrides",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "JobSubmitPlugins": "lua",
        "MpiDefault": "none",
        "MailProg": "/bin/true",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU_Memory",
        "DefMemPerCPU": min(1024, *(node.memory_mib // node.cpus for node in layout.nodes)),
        "GresTypes": "gpu",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=2",
        "ReturnToService": 2,
        "KillWait": 5,
        "MaxArraySize": (profile.limits.max_array_id or 10000) + 1,
    }
    overridden = {name.lower() for name in extra}
    settings = {name: value for name, value in settings.items() if name.lower() not in overridden} | dict(extra)
    lines = [node_line(node, profile, machine.ports.of(f"slurmd:{node.name}")) for node in layout.nodes]
    lines += [partition_line(queue, default=queue is layout.default_queue, qos=qos) for queue in layout.queues]
    machine.write("etc/slurm.conf", as_conf(settings) + "".join(lines))
    machine.write("etc/gres.conf", "".join(gres_line(machine, node) for node in layout.nodes if node.gpus))
    # slurmd loads a cgroup plugin even when nothing uses it. That of v1 then does nothing, on any machine, whereas
    # that of v2 fails unless systemd grants it a scope.
    machine.write("etc/cgroup.conf", "CgroupPlugin=cgroup/v1\n")
    write_submit_filter(machine)
    for client in machine.find("usr/bin/sbatch").parent.glob("s*"):
        machine.command(f"bin/{client.name}", client, env=environment(machine))


def write_submit_filter(machine: Machine) -> None:
    """Write the job_submit filter.

    Under --export=NONE Slurm fetches the user's login environment, which takes root. This supplies it instead.
    """
    env = machine.accounts_env | {"PATH": f"{machine.base}/bin:{SYSTEM_PATH}", "SHELL": "/bin/bash"}
    script = f"""\
function slurm_job_submit(job, partitions, uid)
    if job.script and job.environment.SLURM_GET_USER_ENV == "1" then
        local login = {{{", ".join(f'{name} = "{value}"' for name, value in env.items())}}}
        login.USER, login.LOGNAME = job.user_name, job.user_name
        login.HOME = [====[{machine.folder}/home/]====] .. job.user_name
        for name, value in pairs(login) do
            job.environment[name] = job.environment[name] or value
        end
        job.environment.SLURM_GET_USER_ENV = "0"
    end
    return slurm.SUCCESS
end

function slurm_job_modify() return slurm.SUCCESS end
"""
    machine.write("etc/job_submit.lua", script)


def node_line(node: Node, profile: Profile, port: int) -> str:
    gres = ":".join(filter(None, ["gpu", node.gpu.gres_type, str(node.gpus)])) if node.gpu else None
    address = {"NodeName": node.name, "NodeHostname": HOST_NAME, "NodeAddr": "127.0.0.1", "Port": port}
    size = {"CPUs": node.cpus, "RealMemory": node.memory_mib, "TmpDisk": node.disk_mib}
    features = [
        node.gpu and node.gpu.feature,
        *profile.settings(SlurmSettings).other_features,
        *profile.settings(SlurmSettings).required_features,
    ]
    listed = ",".join(dict.fromkeys(name for term in features if term for name in term.split("|")))
    return as_conf(address | size | {"Gres": gres, "Features": listed}, " ")


def partition_line(queue: Queue, *, default: bool, qos: bool) -> str:
    settings = {
        "PartitionName": queue.name,
        "Nodes": ",".join(node.name for node in queue.nodes),
        "MaxTime": math.ceil(queue.max_seconds / 60) if queue.max_seconds else "INFINITE",
        "Default": "YES" if default else "NO",
        "AllowQos": queue.qos if qos else None,
    }
    return as_conf(settings, " ")


def gres_line(machine: Machine, node: Node) -> str:
    """Describe a node's GPUs for gres.conf. Slurm wants a device for each GPU, and any will do."""
    devices = [str(machine.link(f"dev/gpu{number}", Path("/dev/null"))) for number in range(node.gpus)]
    files = f"{machine.base}/dev/gpu[0-{node.gpus - 1}]" if node.gpus > 1 else devices[0]
    return as_conf({"NodeName": node.name, "Name": "gpu", "Type": node.gpu and node.gpu.gres_type, "File": files}, " ")


def start(machine: Machine, layout: Layout) -> None:
    env = environment(machine)
    port = machine.ports.of("slurmctld")
    # -i: start even if the saved state is from another profile, or was cut short by a kill.
    launch = machine.launch(program(machine, "slurmctld"), "-D", "-i", env=env)
    machine.add_daemon("slurmctld", launch, ready=lambda: accepts(port)).start()
    slurmd = program(machine, "slurmd")
    slurmstepd = program(machine, "slurmstepd")
    nodes = []
    for node in layout.nodes:
        machine.directory(f"slurm/{node.name}", owner=machine.uid)
        launch = machine.launch(slurmd, "-D", "-N", node.name, "-d", slurmstepd, env=env, root=len(machine.uids) > 1)
        ready = partial(has_registered, machine, node.name)
        nodes.append(machine.add_daemon(f"slurmd:{node.name}", launch, ready=ready))
        nodes[-1].spawn()
    for daemon in nodes:
        daemon.wait_until_ready()


def has_registered(machine: Machine, node: str) -> bool:
    if not accepts(machine.ports.of(f"slurmd:{node}")):
        return False
    state = machine.launch(machine.base / "bin/sinfo", "--noheader", f"--nodes={node}", "--format=%T").run().stdout
    return bool(state) and "unknown" not in state and "*" not in state
