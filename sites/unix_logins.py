"""Trying out people's own Unix accounts, without getting the gateway banned."""

import shlex
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from sites.models import Site
from sites.ssh.errors import LoginRefused
from sites.ssh.login import connect
from sites.ssh.programs import Run

MAX_REFUSALS = 3  # fail2ban's default is a ban after 5
AT_ONCE = 2  # so that those under way at the last refusal stay below that
NAMES_AT_ONCE = 500


def full_names(run: Run, users: Collection[str]) -> dict[str, str]:
    """Return those of the users that the login host knows, each with the name from its passwd entry."""
    wanted = sorted(users)
    found: dict[str, str] = {}
    for start in range(0, len(wanted), NAMES_AT_ONCE):
        command = shlex.join(["getent", "passwd", *wanted[start : start + NAMES_AT_ONCE]])
        entries = (line.split(":") for line in run({"users": command})["users"].text.splitlines())
        # A directory may answer in another letter case, or without the domain.
        found |= {
            fields[0].lower().partition("@")[0]: fields[4].partition(",")[0] for fields in entries if len(fields) > 4
        }
    return {user: found[key] for user in wanted if (key := user.lower().partition("@")[0]) in found}


def failed_logins(site: Site, run: Run, users: Collection[str]) -> dict[str, str]:
    """Say of each user that the gateway cannot log in as why that is. A mistyped name costs no refused login."""
    known = full_names(run, users)
    failed = {user: f"The cluster has no Unix account {user}." for user in users if user not in known}
    refused: list[str] = []

    def try_out(user: str) -> None:
        if len(refused) >= MAX_REFUSALS:
            failed[user] = f"{user} was not tried, since more refused logins could get the gateway banned."
            return
        try:
            connect(site.login(user)).close()
        except LoginRefused as error:
            refused.append(user)
            failed[user] = error.details

    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(try_out, known))
    return failed
