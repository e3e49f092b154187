"""Adding a site, and changing one."""

import re
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlsplit

from django.db import IntegrityError, transaction
from pydantic import AfterValidator, Field

from core.codes import InputCode
from core.errors import Conflict, Malformed, Problem, Refusal
from core.validation import BadValue, StrictModel, Text, quote_value, validate
from sites.codes import SiteCode
from sites.job_defaults import set_job_defaults
from sites.models import Site
from sites.profiles.loading import parse_profile
from sites.same_host import Overlap, lock_unix_users, overlaps
from sites.ssh.connection import Connection
from sites.ssh.errors import Misconfigured, SshError
from sites.ssh.host_keys import trust_in
from sites.ssh.keys import private_key
from sites.ssh.login import Login, connect
from sites.ssh.programs import missing_programs

UnixName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.@-]*$", max_length=64)]


def _jump_host(text: str) -> str:
    with suppress(ValueError):
        if (
            re.fullmatch(r"(\w[\w.@-]*@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?", text, re.ASCII)
            and urlsplit(f"//{text}").port != 0
        ):
            return text
    raise BadValue(f"{quote_value(text)} is not a jump host.", "Write HOST, USER@HOST or USER@HOST:PORT.")


class ConnectionSettings(StrictModel):
    hosts: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]+$", max_length=253)]] = Field(min_length=1)
    port: int = Field(ge=1, le=65535)
    user: UnixName
    pool: list[UnixName]
    key_file: Text
    known_hosts_file: Text
    control_key_file: Text
    passphrase_file: Text
    jump_hosts: list[Annotated[str, AfterValidator(_jump_host)]]
    jump_key_file: Text


class SiteName(StrictModel):
    name: str = Field(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=50)


class SiteSettings(SiteName, ConnectionSettings):
    profile_text: Text
    shared_user: bool


def unsaved_site(**connection: Any) -> Site:
    """Make a site that has enough to log in with."""
    site = Site()
    given = {name: getattr(site, name) for name in ConnectionSettings.model_fields} | connection
    return Site(**dict(validate(ConnectionSettings, given)))


def save_site(site: Site, **changes: Any) -> list[str]:
    """Store new settings unless the cluster shows them to be wrong. Return warnings."""
    warnings = apply_settings(site, **changes)
    return [*warnings, *store_site(site)]


def apply_settings(site: Site, **changes: Any) -> list[str]:
    """Check new settings, log in with them, and set them on the site without storing it. Return warnings."""
    settings = validate(SiteSettings, {name: getattr(site, name) for name in SiteSettings.model_fields} | changes)
    profile = parse_profile(settings.profile_text)
    if settings.user in settings.pool:
        fix = "Leave it out: a job run as the control account could reach every project's jobs."
        raise Malformed(Problem(InputCode.INVALID_VALUE, "The control account is in the pool.", fix, "pool"))
    if site.pk and profile.scheduler != site.profile.scheduler:
        detail = f"{site.name} runs {site.profile.scheduler}, and its jobs were checked for that."
        raise Conflict(Problem(InputCode.INVALID_VALUE, detail, "Add the cluster as a new site.", "scheduler"))
    tried = {site.login(user) for user in site.pool}
    old_root = site.profile.workspace_root if site.pk else profile.workspace_root
    old_overlaps = overlaps(site) if site.pk else set()
    for name, value in settings:
        setattr(site, name, value)
    _require_own_unix_users(site, old_overlaps)
    warnings = _try_out(site) or _try_pool(site, [user for user in site.pool if site.login(user) not in tried])
    if old_root != profile.workspace_root:
        warnings.append(f"Only new accounts get {profile.workspace_root}. The others keep their folders.")
    return warnings


def store_site(site: Site) -> list[str]:
    """Store what `apply_settings` has set. Return warnings."""
    try:
        with transaction.atomic():
            lock_unix_users()
            old_overlaps = overlaps(Site.objects.get(pk=site.pk)) if site.pk else set()
            _require_own_unix_users(site, old_overlaps)  # again, as the logins took time
            fields = [*SiteSettings.model_fields, "job_defaults_json", "job_defaults_asked_at"]
            site.save(update_fields=fields if site.pk else None)
            site.login_statuses.all().delete()  # the change may be the cure, so stop backing off
    except IntegrityError:
        fix = f"Choose another name, or use `jobgate site update {site.name}`."
        raise Conflict(Problem(SiteCode.SITE_EXISTS, f"There is a site {site.name} already.", fix)) from None
    return _sharing_warnings(site)


def _require_own_unix_users(site: Site, old_overlaps: set[Overlap]) -> None:
    """Refuse another site's Unix users. Projects that already share one are no reason, or nothing could be changed."""
    if found := sorted(each for each in overlaps(site) if each.is_in_settings or each not in old_overlaps):
        fix = "Give each site Unix users of its own with --pool, or projects could read each other's files."
        raise Conflict(Problem(SiteCode.UNIX_USERS_OVERLAP, " ".join(map(str, found[:5])), fix))


def _sharing_warnings(site: Site) -> list[str]:
    warnings = list(map(str, sorted(overlaps(site))))
    sharing = site.account_set.filter(unix_user=site.user).exclude(state="closed").count()
    if site.pool:
        if site.shared_user:
            warnings.append("--shared-user has no effect while the site has a pool.")
        if sharing:
            warnings.append(f"Accounts from before the pool run as {site.user}, and can reach each other's files.")
    elif site.shared_user:
        warnings.append(f"Every job runs as {site.user}, so projects can reach each other's files.")
    else:
        warnings.append(
            f"Without --pool only one project can run as {site.user}, and further accounts wait. If all users trust "
            "each other, say so with --shared-user."
        )
        if sharing > 1:
            warnings.append(f"{sharing} accounts still run as {site.user}, and can reach each other's files.")
    return warnings


def _try_pool(site: Site, users: list[str]) -> list[str]:
    """Stop at the first failure: a row of refusals would bring a ban."""
    for user in users:
        try:
            connect(site.login(user)).close()
        except SshError as error:
            return [f"{error.details} The pool's accounts after {user} were not tried."]
    return []


def _try_out(site: Site) -> list[str]:
    connection = Connection(site.login(site.user))
    try:
        if site.control_key_file:  # or a wrong file would show only at a pool account's first login
            private_key(site.key_file, site.passphrase_file)
        missing = missing_programs(connection.run, site.scheduler.programs)
        set_job_defaults(site, connection.run({"defaults": site.scheduler.defaults_command()})["defaults"])
    except SshError as error:
        # A host whose key is pinned is merely down. Any other is more likely misspelt.
        if isinstance(error, Misconfigured) or not _is_pinned(site):
            raise Refusal(Problem(SiteCode.CONNECTION_REFUSED, error.details, "Nothing was saved.")) from None
        return [f"{error.details} Jobs will wait in the gateway until it answers."]
    finally:
        connection.close()
    return [f"Not on {site.user}'s PATH, even in a login shell: {', '.join(missing)}."] if missing else []


def _is_pinned(site: Site) -> bool:
    def knows(login: Login) -> bool:
        trusts = [trust_in(host, login.port, login.known_hosts_file) for host in login.hosts]
        return any(each.pinned or each.authorities for each in trusts) and (not login.jump or knows(login.jump))

    with suppress(Misconfigured):
        return knows(site.login(site.user))
    return False
