"""`jg exec`, `jg ssh-config`, and the proxy command for ssh."""

import os
import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from jobgate_client.cli import exit_codes
from jobgate_client.cli.lookup import connect, find_job
from jobgate_client.cli.screen import say
from jobgate_client.cli.waiting import await_running
from jobgate_client.errors import JobgateError, Unreachable
from jobgate_client.login import login_file
from jobgate_client.transport import Setback
from jobgate_client.tunnel import open_socket, receive, send_in_background

SUFFIX = ".jg"


def execute(given: Namespace) -> int:
    command = given.command[1:] if given.command[:1] == ["--"] else given.command
    if given.json or not command or command[0].startswith("-"):
        raise exit_codes.Misuse("Write `jg exec [OPTIONS] JOB -- COMMAND`. Its output has no JSON form.")
    client = connect(given)
    job = await_running(client, find_job(client, given.job))
    streams = {1: sys.stdout.buffer, 2: sys.stderr.buffer}
    with _once(), open_socket(client, job, "exec", command=command, task=given.task) as (socket, _):
        send_in_background(socket, partial(os.read, 0))
        return int(receive(socket, lambda chunk: _write(streams[chunk[0]], chunk[1:]))["exit_status"])


def ssh_proxy(given: Namespace) -> int:
    client = connect(given)
    job = find_job(client, given.host.removesuffix(SUFFIX))
    if given.runs_as:
        return 0 if client.account(job.account).unix_user == given.runs_as else exit_codes.FAILED
    job = await_running(client, job)
    public_key = " ".join(_key_file().with_suffix(".pub").read_text().split()[:2])
    with _once(), open_socket(client, job, "ssh", public_key=public_key) as (socket, _):
        send_in_background(socket, partial(os.read, 0))
        receive(socket, partial(_write, sys.stdout.buffer))
    return 0


def ssh_config(given: Namespace) -> int:
    client = connect(given)
    usable = (account for account in client.accounts() if account.state == "active")
    if not (users := sorted({account.unix_user for account in usable if account.unix_user})):
        raise JobgateError("You have no active account yet.")
    if not _key_file().exists():
        _key_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", _key_file()], check=True)
    proxy = f"{shlex.quote(str(Path(sys.argv[0]).absolute())).replace('%', '%%')} ssh-proxy"
    print("# By `jg ssh-config`. Each job has a new host key, and the gateway's certificate vouches for the way there.")
    for user in users[1:]:
        print(f'Match originalhost *{SUFFIX} exec "{proxy} --runs-as {user} %n"\n    User {user}')
    settings = {
        "User": users[0],
        "ProxyCommand": f"{proxy} %n",
        "IdentityFile": f'"{str(_key_file()).replace("%", "%%")}"',
        "IdentitiesOnly": "yes",
        "StrictHostKeyChecking": "no",
        "UserKnownHostsFile": os.devnull,
        "LogLevel": "ERROR",
    }
    print(f"Host *{SUFFIX}", *(f"    {name} {value}" for name, value in settings.items()), sep="\n")
    say(f"With this in ~/.ssh/config, `ssh JOB{SUFFIX}` enters a running job. JOB is its id, its name, or `last`.")
    return 0


def _key_file() -> Path:
    return login_file().with_name("ssh_key")


def _write(file: BinaryIO, chunk: bytes) -> None:
    file.write(chunk)
    file.flush()


@contextmanager
def _once() -> Iterator[None]:
    """Give up at a setback, since what has run in the job cannot be taken back."""
    try:
        yield
    except Setback as setback:
        raise Unreachable(str(setback)) from setback
