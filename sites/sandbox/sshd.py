"""The login node's sshd, with stock limits and one key for all of its accounts."""

import signal
from collections.abc import Sequence
from dataclasses import replace

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sites.sandbox.daemon import Daemon, accepts
from sites.sandbox.machine import Machine

PACKAGES = ["openssh-server", "openssh-sftp-server"]


def add_sshd(machine: Machine) -> Daemon:
    host_key = keep_key(machine, "etc/ssh_host_key", machine.uid)
    machine.write("known_hosts", f"[127.0.0.1]:{machine.ports.of('sshd')} {host_key}\n")
    machine.write("etc/authorized_keys", keep_key(machine, "id_ed25519", None) + "\n")
    # Nodes have these on their PATH, for the sshd by which a job is entered.
    helpers = [f"-o{name}={value}" for name, value in _helpers(machine).items()]
    machine.command("bin/sshd", machine.find("usr/sbin/sshd"), *helpers, env={})
    machine.command("bin/sftp-server", machine.find("usr/lib/openssh/sftp-server"), env={})
    return further_sshd(machine, "sshd", [])


def _helpers(machine: Machine) -> dict[str, object]:
    """Return the settings that name the programs into which OpenSSH 9.8 and later is split."""
    return {f"{path.name.title().replace('-', '')}Path": path for path in machine.find_all("usr/lib/openssh/sshd-*")}


def further_sshd(machine: Machine, name: str, lines: Sequence[str]) -> Daemon:
    """Make another sshd, with the same accounts and keys on its own port.

    sshd obeys a setting's first line, so `lines` win.
    """
    port = machine.ports.of(name)
    several_users = len(machine.uids) > 1
    settings = {
        "Port": port,
        "ListenAddress": "127.0.0.1",
        "HostKey": machine.base / "etc/ssh_host_key",
        "AuthorizedKeysFile": machine.base / "etc/authorized_keys",
        "AllowUsers": " ".join(machine.uids),
        "AuthenticationMethods": "publickey",
        "StrictModes": "no",  # it would refuse any folder under /tmp
        "UsePAM": "no",
        "PidFile": "none",
        "PrintMotd": "no",
        "PrintLastLog": "no",
        "MaxSessions": 10,
        "MaxStartups": "10:30:100",
        "Subsystem": f"sftp {machine.command('libexec/sftp', machine.find('usr/lib/openssh/sftp-server'), env={})}",
        "SetEnv": " ".join(f"{name}={value}" for name, value in machine.accounts_env.items()),
    }
    if helpers := _helpers(machine):
        settings |= helpers
        settings["PerSourcePenalties"] = "no"  # every client is 127.0.0.1: one refused key would lock all out
    lines = [*lines, *(f"{setting} {value}" for setting, value in settings.items())]
    conf = machine.write(f"etc/{name.replace(':', '-')}_config", "\n".join(lines) + "\n")
    launch = machine.launch(machine.find("usr/sbin/sshd"), "-D", "-e", "-f", conf, root=several_users)
    if several_users:
        # As root it insists on /run/sshd, so it gets a /run of its own. It would also record terminals in /var/log.
        make_run = ["sh", "-c", 'mkdir -p /run/sshd && exec "$@"', "sh"]
        launch = replace(launch, argv=make_run + launch.argv, hide=[*launch.hide, "/run", "/var/log"])
    return machine.add_daemon(name, launch, ready=lambda: accepts(port), stop_signal=signal.SIGKILL)


def keep_key(machine: Machine, name: str, owner: int | None) -> str:
    """Make a private key unless there is one, and return its public half."""
    new = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    kept = machine.write_once(name, new.decode(), owner=owner, mode=0o600)
    public = serialization.load_ssh_private_key(kept.read_bytes(), None).public_key()
    return public.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()
