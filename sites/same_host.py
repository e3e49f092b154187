"""Sites that reach the same login host, and so have the same Unix users."""

from contextlib import suppress
from dataclasses import dataclass

from django.db import connection

from sites.models import Site
from sites.ssh.errors import Misconfigured
from sites.ssh.host_keys import trust_in

UNIX_USERS_LOCK = 0x756E6978


def lock_unix_users() -> None:
    """Wait until no other transaction is giving out a Unix user or saving a site. The lock ends with this one."""
    assert connection.in_atomic_block
    # Row locks would miss a site that is being added. On SQLite, a transaction excludes all other writers anyway.
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [UNIX_USERS_LOCK])


def sites_on_same_host(site: Site) -> list[Site]:
    """Return the other sites that have a login host's address, or a pinned host key, in common with this one."""
    others = list(Site.objects.exclude(pk=site.pk) if site.pk else Site.objects.exclude(name=site.name))
    own = _identities(site) if others else set()
    return [other for other in others if own & _identities(other)]


def _identities(site: Site) -> set[object]:
    identities: set[object] = set()
    # Behind different jump hosts, one name can mean different machines.
    route = tuple(hop.rpartition("@")[2].lower().removesuffix(":22") for hop in site.jump_hosts)
    for host in site.hosts:
        identities.add((route, host.lower().rstrip("."), site.port))
        with suppress(Misconfigured):  # without its file of host keys, the site cannot log in either
            identities.update(key.asbytes() for key in trust_in(host, site.port, site.known_hosts_file).pinned)
    return identities


def users_with_projects(site: Site) -> set[str]:
    """Return the Unix users that are leased, or that run an account which is not closed."""
    if not site.pk:
        return set()
    leased = site.leases.filter(released_at=None)
    running = site.account_set.exclude(state="closed").exclude(unix_user="")
    return {*leased.values_list("unix_user", flat=True), *running.values_list("unix_user", flat=True)}


@dataclass(frozen=True, order=True)
class Overlap:
    """A Unix user that another site on the same host uses too."""

    unix_user: str
    other_site: str
    is_in_settings: bool  # as opposed to one that only a project still holds

    def __str__(self) -> str:
        return f"{self.unix_user} also belongs to the site {self.other_site}, on the same host."


def overlaps(site: Site) -> set[Overlap]:
    """Find the Unix users that could serve a project of this site and one of another."""
    found = set()
    for other in sites_on_same_host(site):
        pool = set(site.pool)
        others_pool = set(other.pool)
        in_settings = pool & {other.user, *others_pool} | {site.user} & others_pool
        in_use = (pool | users_with_projects(site)) & (others_pool | users_with_projects(other))
        if site.shared_user and other.shared_user and site.user == other.user:
            in_use.discard(site.user)
        found |= {Overlap(user, other.name, user in in_settings) for user in in_settings | in_use}
    return found
