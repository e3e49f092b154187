"""Shell completion. A gateway that does not answer offers nothing."""

from argparse import Namespace
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import argcomplete

from jobgate_client.cli.screen import printable
from jobgate_client.errors import JobgateError

if TYPE_CHECKING:
    from jobgate_client.client import Client


def script(given: Namespace) -> int:
    print(argcomplete.shellcode(["jg"], shell=given.shell))
    return 0


def _client(given: Namespace) -> "Client":
    from jobgate_client.client import Client  # `script` runs at each start of a shell, and does without

    client = Client(account=given.account, patience=0)
    client.transport.http.timeout = 3
    return client


def jobs(parsed_args: Namespace, **_: object) -> dict[str, str]:
    with suppress(JobgateError):
        recent = islice(_client(parsed_args).jobs.search(limit=30), 30)
        return {printable(job.id[:8]): printable(f"{job.state}: {job.name}") for job in recent}
    return {}


def paths(prefix: str, parsed_args: Namespace, **_: object) -> list[str]:
    if not prefix.startswith(":"):
        return []  # the shell offers its own files
    with suppress(JobgateError):
        entries = islice(_client(parsed_args).workspace().entries(prefix[1:].rpartition("/")[0]), 1000)
        return [printable(f":{entry.path}{'/' if entry.kind == 'folder' else ''}") for entry in entries]
    return []
