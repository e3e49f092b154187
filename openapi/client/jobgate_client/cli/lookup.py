"""From what people type to the gateway's objects."""

import re
from argparse import Namespace
from typing import Any

from jobgate_client.cli.exit_codes import Misuse
from jobgate_client.cli.screen import say
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError
from jobgate_client.jobs import is_id
from jobgate_client.models import Job


def connect(given: Namespace) -> Client:
    return Client(account=given.account, notify=say)


def find_job(client: Client, text: str) -> Job:
    """Find a job by its id or the start of it. A name, or `last`, is the newest such job of one's own."""
    if not (word := text.strip().lower()):
        raise Misuse("A job's id is empty. Did the command that was to print it fail?")
    if is_id(word):
        return client.jobs.get(word)
    mine: dict[str, Any] = {"owner": client.me().email, "limit": 1}
    named = next(client.jobs.search(**mine, name=None if word == "last" else text), None)
    if named:
        return named
    found = client.jobs.search(id=word, limit=2) if re.fullmatch("[0-9a-f]{4,8}(-[0-9a-f-]{0,27})?", word) else iter(())
    job = next(found, None)
    other = next(found, None)
    if other:
        raise JobgateError(f"Several jobs' ids start with {word}. Give more of it.")
    if job is None:
        raise JobgateError(f"You have no job {text!r}. `jg ls` lists them.")
    return job


def filters(client: Client, given: Namespace) -> dict[str, Any]:
    """Turn options into filters. An empty value, as from a variable that is not set, must not select everything."""
    chosen = {name: getattr(given, name) for name in ("account", "label", "name", "site", "batch", "parent")}
    if "" in chosen.values():
        raise Misuse("A filter is empty. Give it a value, or leave it out.")
    chosen["account"] = given.account and client.account().id
    chosen["parent"] = given.parent and find_job(client, given.parent).id
    chosen["state"] = [state.strip().lower() for states in given.state for state in states.split(",")]
    return {name: value for name, value in chosen.items() if value}
