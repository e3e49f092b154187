"""`jobgate site`."""

import re
import sys
from collections import Counter
from contextlib import closing
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from accounts.auth.setup import setup_warnings
from accounts.imports.draft import draft_sheet
from accounts.schemas import Note
from core.validation import validate
from gateway.cli.apps import new_app
from jobs.control.site_changes import reinstate_site, rename_site, retire_site, update_site
from sites.discovery.discover import draft_profile, find_scheduler, take_survey
from sites.discovery.survey import is_plain
from sites.doctor import Finding, Outcome, examine
from sites.models import Site
from sites.profiles.loading import parse_profile, profile_text
from sites.registry import save_site, unsaved_site
from sites.schedulers.records import UnreadableOutput
from sites.schedulers.registry import SCHEDULERS
from sites.ssh.connection import Connection
from sites.ssh.errors import SshError, details_of

app = new_app()


def _file(meaning: str) -> Any:
    return typer.Option(metavar="FILE", help=meaning)


PROFILE = typer.Option(help="A TOML file, or the name of a bundled profile.")
HOST = typer.Option(help="A login host. Several, split by commas, are tried in order.")
KNOWN_HOSTS = _file("A file with the hosts' keys, as ssh-keyscan prints them.")
KEY = _file("The private key's file. It is read from there, and not copied. So is a certificate in FILE-cert.pub.")
USER = typer.Option(help="The control account, which polls. Without a pool it runs one project's jobs, too.")
Pool = Annotated[
    str | None, typer.Option(help="Service accounts, split by commas. Each approved account gets one of its own.")
]
SharedUser = Annotated[
    bool | None,
    typer.Option(
        "--shared-user/--no-shared-user",
        help="Without a pool, run all projects as --user. They can then read each other's files and secrets.",
    ),
]
ControlKey = Annotated[str | None, _file("The control account's own key. --key is then for the pool.")]
Passphrase = Annotated[str | None, _file("A file whose first line is the keys' passphrase.")]
Jump = Annotated[
    str | None, typer.Option(help="A jump host, as USER@HOST:PORT or just HOST. Several are passed in order.")
]
JumpKey = Annotated[str | None, _file("The key for the jump hosts. By default, the control account's.")]

# The commands declare these options for typer, and `_connection` reads them.
_FILES = {
    "known_hosts": "known_hosts_file",
    "key": "key_file",
    "control_key": "control_key_file",
    "passphrase_file": "passphrase_file",
    "jump_key": "jump_key_file",
}
_LISTS = {"host": "hosts", "pool": "pool", "jump": "jump_hosts"}


SchedulerName: Any = StrEnum("SchedulerName", list(SCHEDULERS))  # type: ignore[misc]


@app.command()
def discover(
    context: typer.Context,
    host: Annotated[str, HOST],
    known_hosts: Annotated[str, KNOWN_HOSTS],
    key: Annotated[str, KEY],
    user: Annotated[str, USER],
    port: int = 22,
    pool: Pool = None,
    control_key: ControlKey = None,
    passphrase_file: Passphrase = None,
    jump: Jump = None,
    jump_key: JumpKey = None,
    scheduler: Annotated[SchedulerName | None, typer.Option(help="By default, the one that is there.")] = None,
    accounts: Annotated[Path | None, _file("Also draft this file for `account import`, from Slurm's users.")] = None,
    mail_domain: Annotated[str | None, typer.Option(help="In that file, each owner is UNIX_USER@ this.")] = None,
) -> None:
    """Read a cluster and print a profile of it, for `site add`. It changes nothing."""
    site = unsaved_site(**_connection(context))
    # Queues and QoS are open to some accounts only, so one that will run jobs asks.
    with closing(Connection(site.login(next(iter(site.pool), site.user)))) as connection:
        try:
            survey = take_survey(find_scheduler(connection.run, scheduler), connection.run)
            text = draft_profile(survey, next(filter(is_plain, [survey.cluster_name, "cluster"])))
            site.profile_text = text
            if accounts:
                _draft_accounts(site, accounts, mail_domain)
        except (SshError, UnreadableOutput) as error:
            sys.exit(details_of(error))
    print(text, end="")
    _warn(setup_warnings("this cluster", parse_profile(text)))
    print(f"{text.count('CHECK:')} places are marked CHECK. Read them, then run `jobgate site add`.", file=sys.stderr)


@app.command()
def add(
    context: typer.Context,
    name: str,
    profile: Annotated[str, PROFILE],
    host: Annotated[str, HOST],
    known_hosts: Annotated[str, KNOWN_HOSTS],
    key: Annotated[str, KEY],
    user: Annotated[str, USER],
    port: int = 22,
    pool: Pool = None,
    control_key: ControlKey = None,
    passphrase_file: Passphrase = None,
    jump: Jump = None,
    jump_key: JumpKey = None,
    shared_user: SharedUser = None,
) -> None:
    """Add a cluster, after logging in to it once."""
    site = Site(name=name.strip().lower())
    _warn_of(site, save_site(site, **_changes(profile, context)))
    print(f"Added {site.name}. `jobgate site doctor {site.name} --job` tries it out.")


@app.command()
def update(
    context: typer.Context,
    name: str,
    profile: Annotated[str | None, PROFILE] = None,
    host: Annotated[str | None, HOST] = None,
    known_hosts: Annotated[str | None, KNOWN_HOSTS] = None,
    key: Annotated[str | None, KEY] = None,
    user: Annotated[str | None, USER] = None,
    port: int | None = None,
    pool: Pool = None,
    control_key: ControlKey = None,
    passphrase_file: Passphrase = None,
    jump: Jump = None,
    jump_key: JumpKey = None,
    shared_user: SharedUser = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check it and show what differs, but save nothing.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Save a profile that the scheduler does not confirm.")] = False,
) -> None:
    """Change what is given, log in once, and end any pause after failed logins. An empty value clears an option."""
    site = _named(name)
    update = update_site(site, _changes(profile, context), dry_run=dry_run, force=force)
    for line in update.differences or ["Nothing differs."]:
        _show(line)
    _warn_of(site, update.warnings)
    print("Nothing was saved." if dry_run else f"Updated {site.name}.")


@app.command("profile")
def print_profile(name: str) -> None:
    """Print a site's present profile, to edit it for `site update`."""
    print(_named(name).profile_text, end="")


@app.command()
def rename(name: str, new_name: str) -> None:
    """Give a site another name. Its accounts, jobs and history stay with it."""
    site = _named(name)
    rename_site(site, new_name)
    print(f"It is now {site.name}. Programs that name the site must use that.")


@app.command()
def retire(
    name: str,
    close_accounts: Annotated[bool, typer.Option("--close-accounts", help="Close them, and mail their users.")] = False,
    note: Annotated[str, typer.Option(help="What those users are told.")] = "",
) -> None:
    """Stop offering a site, and stop logging in to it. Its history and usage are kept."""
    site = _named(name)
    retire_site(site, close_accounts=close_accounts, note=validate(Note, {"note": note}).note)
    print(f"Retired {site.name}. Files on the cluster, and limits that the gateway set there, stay as they are.")


@app.command()
def reinstate(name: str) -> None:
    """Offer a retired site again. Closed accounts stay closed."""
    site = _named(name)
    reinstate_site(site)
    print(f"{site.name} is in service again.")


@app.command()
def doctor(
    name: str,
    job: Annotated[bool, typer.Option("--job", help="Also run a real job of a few seconds, on one GPU.")] = False,
    wait: Annotated[int, typer.Option(min=0, metavar="SECONDS", help="How long that job may take to end.")] = 300,
) -> None:
    """Check each link from the gateway to a job, and give the fix for each failure. Exit with 1 if there is one."""
    counts: Counter[Outcome] = Counter()
    site = _named(name)
    for finding in chain(examine(site, job_seconds=wait if job else None), setup_warnings(site.name, site.profile)):
        counts[finding.outcome] += 1
        _show(f"{finding.outcome:8} {finding.check:16} {finding.detail}")
        if finding.fix:
            _show(f"{'':25} Fix: {finding.fix}")
    print(f"Passed: {counts[Outcome.OK]}. Warnings: {counts[Outcome.WARNING]}. Failed: {counts[Outcome.FAILED]}.")
    raise typer.Exit(1 if counts[Outcome.FAILED] else 0)


@app.command("list")
def list_sites() -> None:
    """Show the clusters and their health."""
    sites = Site.objects.prefetch_related("login_statuses")
    table = Table("Site", "Scheduler", "Login", "Pool", "Health", box=None, pad_edge=False)
    for site in sites:
        login = f"{site.user}@{','.join(site.hosts)}:{site.port}"
        table.add_row(site.name, site.profile.scheduler, login, str(len(site.pool) or "none"), site.health)
    Console(markup=False, width=200).print(table if sites else "There are no sites yet: see `jobgate site add --help`.")
    for site in sites:
        if site.trouble:
            print(f"{site.name}: {site.trouble}")


def _named(name: str) -> Site:
    site = Site.objects.filter(name=name.strip().lower()).first()
    return site or sys.exit(f"There is no site {name}. `jobgate site list` shows the sites.")


def _show(line: str) -> None:
    """Print a line without control characters, since parts of it come from the cluster."""
    print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line), flush=True)


def _draft_accounts(site: Site, file: Path, mail_domain: str | None) -> None:
    with closing(Connection(site.login(site.user))) as control:
        text = draft_sheet(site, control.run, mail_domain and mail_domain.strip().lstrip("@"))
    try:
        with file.open("x", encoding="utf-8-sig", newline="") as opened:
            opened.write(text)
    except OSError as error:
        sys.exit(f"Cannot write {file}: {error.strerror}.")
    print(f"Wrote {file}. Check its owners, job classes and end dates: they are guesses.", file=sys.stderr)


def _changes(profile: str | None, context: typer.Context) -> dict[str, Any]:
    return _connection(context) | ({} if profile is None else {"profile_text": profile_text(profile)})


def _warn_of(site: Site, warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    _warn(setup_warnings(site.name, site.profile))


def _warn(findings: list[Finding]) -> None:
    for finding in findings:
        print(f"Warning: {finding.detail} {finding.fix}", file=sys.stderr)


def _connection(context: typer.Context) -> dict[str, Any]:
    """Return the options that were given, as fields of a site."""
    fields = {}
    for option, value in context.params.items():
        if value is None:
            continue
        if option in _FILES:
            # The value is not repeated, since it may be the passphrase itself.
            if (value or option in ("key", "known_hosts")) and not Path(value).expanduser().is_file():
                raise typer.BadParameter("There is no such file.", param_hint=f"--{option.replace('_', '-')}")
            fields[_FILES[option]] = value and str(Path(value).expanduser().absolute())
        elif option in _LISTS:
            fields[_LISTS[option]] = list(dict.fromkeys(value.replace(",", " ").split()))
        elif option in ("user", "port", "shared_user"):
            fields[option] = value
    return fields
