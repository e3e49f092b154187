"""The `jobgate-sandbox` command."""

import contextlib
import json
import os
import re
import shlex
import signal
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from core.errors import Malformed
from sites.profiles.loading import load_profile, profile_text
from sites.sandbox.cluster import Cluster, LoginShell
from sites.sandbox.daemon import holds_within
from sites.sandbox.errors import SandboxUnavailable
from sites.sandbox.launching import Launch
from sites.sandbox.machine import USER, try_lock

STOP_SECONDS = 30

app = typer.Typer(
    help="A real Slurm or Grid Engine behind a real sshd, in a folder. Its GPUs are stand-ins.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Folder = Annotated[Path, typer.Argument(help="The sandbox's folder.")]


@app.command()
def start(
    folder: Folder,
    profile: Annotated[str, typer.Option(help="A profile's file, or the name of a bundled one.")],
    accounting: Annotated[bool, typer.Option("--accounting", help="Slurm: enforce accounts and QoS.")] = False,
    pool: Annotated[int, typer.Option(min=0, max=99, help="Further Unix accounts. Needs root.")] = 0,
    login_shell: Annotated[LoginShell, typer.Option(help="The accounts' shell.")] = "bash",
) -> None:
    """Run a cluster with a profile's queues, until Ctrl-C or `stop`."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    cluster = Cluster(
        folder, load_profile(profile), accounting=accounting, pool=pool, login_shell=login_shell, progress=tell
    )
    record = cluster.folder / "sandbox.json"
    with contextlib.suppress(KeyboardInterrupt), cluster:
        try:
            flags = connection_flags(cluster, profile)
            shells = {user: asdict(shell) for user, shell in cluster.shells.items()}
            draft = record.with_suffix(".new")
            draft.write_text(json.dumps(flags | {"pool": cluster.pool, "pid": os.getpid(), "shells": shells}, indent=2))
            draft.replace(record)
            tell("Ready, with stand-ins for GPUs. Ctrl-C stops it. To connect a gateway:")
            words = [word for name, value in flags.items() for word in (f"--{name.replace('_', '-')}", str(value))]
            typer.echo(shlex.join(["jobgate", "site", "add", cluster.profile.name, *words]))
            while True:
                signal.pause()
        finally:
            record.unlink(missing_ok=True)


def connection_flags(cluster: Cluster, profile: str) -> dict[str, object]:
    if cluster.profile.workspace_root.startswith("/"):
        # That folder is the real site's. The gateway gets a copy of the profile that keeps workspaces in the home.
        copy = cluster.folder / "sandbox-profile.toml"
        text = re.sub(r"(?m)^\s*workspace_root\s*=.*$", "", profile_text(profile))
        copy.write_text(f'workspace_root = "~/jobgate"\n{text}')
        profile = str(copy)
    return {
        "profile": str(Path(profile).resolve()) if Path(profile).is_file() else profile,
        "host": cluster.host,
        "port": cluster.port,
        "known_hosts": str(cluster.known_hosts),
        "key": str(cluster.key),
        "user": cluster.user,
    } | ({"pool": ",".join(cluster.pool)} if cluster.pool else {})


@app.command()
def run(
    folder: Folder,
    command: Annotated[list[str], typer.Argument(help="A command and its arguments, after `--`.")],
    user: Annotated[str, typer.Option(help="The account to run it as.")] = USER,
) -> None:
    """Run a command in a login shell of the cluster, such as `run FOLDER -- squeue`."""
    shells = read_record(folder)["shells"]
    if user not in shells:
        fail(f"This sandbox has no account {user}, only {', '.join(shells)}.")
    shell = Launch(**shells[user])
    shell = replace(shell, argv=[*shell.argv, shlex.join(command)])
    raise typer.Exit(shell.attach(sys.stdin, sys.stdout, sys.stderr))


@app.command()
def stop(folder: Folder) -> None:
    """Stop the cluster and its jobs. Its homes and keys stay."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(read_record(folder)["pid"], signal.SIGTERM)
    if not holds_within(STOP_SECONDS, lambda: not is_running(folder)):
        fail(f"The sandbox in {folder} has not stopped after {STOP_SECONDS} s.")


def is_running(folder: Path) -> bool:
    with (folder / "lock").open() as lock:
        return not try_lock(lock.fileno())


def read_record(folder: Path) -> dict[str, Any]:
    if not ((folder / "sandbox.json").exists() and is_running(folder)):
        fail(f"No sandbox was started in {folder}, or it has stopped. `jobgate-sandbox start` starts one.")
    return dict(json.loads((folder / "sandbox.json").read_text()))


def tell(message: str) -> None:
    typer.echo(message, err=True)


def fail(message: str) -> NoReturn:
    tell(message)
    sys.exit(1)


def main() -> None:
    try:
        app()
    except (SandboxUnavailable, Malformed, OSError) as error:
        fail(str(error))
