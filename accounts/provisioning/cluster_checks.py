"""Asking the cluster about names that an administrator has typed. Never call these inside a transaction."""

from collections.abc import Collection, Iterator
from contextlib import closing, suppress

from accounts.codes import AccountCode
from accounts.schemas import Terms
from core.errors import Problem, Refusal
from core.validation import nearest
from sites.models import Site
from sites.ssh.connection import Connection
from sites.ssh.errors import SshError
from sites.unix_logins import failed_logins

_WHAT = {"scheduler_account": "account or project", "qos": "QoS"}


def require_known_to_cluster(site: Site, terms: Terms | None = None, unix_user: str | None = None) -> None:
    """Refuse what the cluster says that it lacks.

    A cluster that is down holds no decision up. Nor does one whose own command may create these things afterwards.
    """
    names = {(field, name) for field in _WHAT if (name := getattr(terms, field, None))}
    if site.profile.accounts.command or not (names or unix_user):
        return
    with suppress(SshError):
        if problems := list(unknown_to_cluster(site, names, [unix_user] if unix_user else []).values()):
            raise Refusal(*problems)


def unknown_to_cluster(
    site: Site, names: Collection[tuple[str, str]], unix_users: Collection[str]
) -> dict[tuple[str, str], Problem]:
    """Return a problem for each field and value that will not work. `names` are a grant's fields with their values."""
    with closing(Connection(site.login(site.user))) as control:
        found = dict(_unknown_names(site, control, names)) if names else {}
        for user, detail in failed_logins(site, control.run, unix_users).items():
            fix = "Check the name, and that this account takes the gateway's key."
            found["unix_user", user] = Problem(AccountCode.UNKNOWN_ON_CLUSTER, detail, fix, "unix_user")
    return found


def _unknown_names(
    site: Site, control: Connection, names: Collection[tuple[str, str]]
) -> Iterator[tuple[tuple[str, str], Problem]]:
    known = site.scheduler.grant_names(control.run)
    for field, name in names:
        if field in known and name.lower() not in map(str.lower, known[field]):
            match = nearest(name, known[field])
            fix = f"Use `{match}`, if that is what you meant." if match else "Create it on the cluster first."
            detail = f"The scheduler has no {_WHAT[field]} {name}."
            yield (field, name), Problem(AccountCode.UNKNOWN_ON_CLUSTER, detail, fix, field)
