"""Changing, renaming and retiring a site. Each is recorded as an event."""

import difflib
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.grants.lifecycle import transition_account
from accounts.mail.messages import mail_users
from accounts.models import Account, AccountRequest, SyncTask
from accounts.requests.transitions import reject_for_retired_site
from core.errors import Conflict, Problem, Refusal
from core.validation import validate
from jobs.states import OPEN
from sites.codes import SiteCode
from sites.discovery.discover import take_survey
from sites.doctor.profile import mismatches
from sites.models import Site
from sites.profiles.model import Profile
from sites.registry import SiteName, SiteSettings, apply_settings, store_site
from sites.schedulers.records import UnreadableOutput
from sites.ssh.connection import Connection
from sites.ssh.errors import SshError, details_of

MAX_RECORDED_LINES = 200


@dataclass(frozen=True)
class Update:
    differences: list[str]
    warnings: list[str]


def update_site(site: Site, changes: dict[str, Any], *, dry_run: bool = False, force: bool = False) -> Update:
    """Change a site's settings. Without `force`, a profile that newly promises what the cluster lacks is refused."""
    before = Site.objects.get(pk=site.pk)
    warnings = apply_settings(site, **changes)
    problems = _new_mismatches(site, before.profile) if site.profile != before.profile else []
    if problems and not force:
        raise Refusal(*problems)
    update = Update(_differences(before, site), [*warnings, *(problem.detail for problem in problems)])
    if not dry_run:
        with transaction.atomic():
            update.warnings.extend(store_site(site))
            if update.differences:
                _record(EventKind.SITE_CHANGED, site, changes=update.differences[:MAX_RECORDED_LINES])
    return update


def _new_mismatches(site: Site, old: Profile) -> list[Problem]:
    """Leave out what was wrong before, or one queue that is down would stand in the way of every change."""
    fix = "Nothing was saved. Correct the profile, or add --force."
    with closing(Connection(site.login(next(iter(site.pool), site.user)))) as connection:
        try:
            survey = take_survey(site.scheduler, connection.run, site.profile)
        except (SshError, UnreadableOutput) as error:
            detail = f"The scheduler cannot be asked about the profile. {details_of(error)}"
            return [Problem(SiteCode.PROFILE_MISMATCH, detail, "Nothing was saved. Try later, or add --force.")]
    known = set(mismatches(old, survey))
    return [
        Problem(SiteCode.PROFILE_MISMATCH, each, fix) for each in mismatches(site.profile, survey) if each not in known
    ]


def _differences(before: Site, after: Site) -> list[str]:
    def shown(value: object) -> str:
        return (",".join(value) if isinstance(value, list) else str(value)) or "none"

    values = {name: (getattr(before, name), getattr(after, name)) for name in SiteSettings.model_fields}
    old, new = (text.splitlines() for text in values.pop("profile_text"))
    settings = [f"{name}: {shown(was)} → {shown(now)}" for name, (was, now) in values.items() if was != now]
    return [*settings, *difflib.unified_diff(old, new, "profile", "new profile", n=2, lineterm="")]


def rename_site(site: Site, name: str) -> None:
    name = validate(SiteName, {"name": name.strip().lower()}).name
    try:
        with transaction.atomic():
            if Site.objects.filter(pk=site.pk).exclude(name=name).update(name=name):
                _record(EventKind.SITE_CHANGED, site, changes=[f"name: {site.name} → {name}"])
    except IntegrityError:
        raise Conflict(Problem(SiteCode.SITE_EXISTS, f"There is a site {name} already.", "Choose another.")) from None
    site.name = name


def retire_site(site: Site, *, close_accounts: bool, note: str = "") -> None:
    """Take a site out of service. Its history stays on record, and the gateway logs in there no more."""
    with transaction.atomic():
        if not Site.objects.in_service().filter(pk=site.pk).update(retired_at=timezone.now()):
            raise Conflict(Problem(AccountCode.WRONG_STATE, f"{site} is retired already.", "No action is needed."))
        if count := site.job_set.filter(state__in=OPEN).count():
            detail = f"{site} has {count} unfinished jobs."
            raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "Wait for them, or cancel them in the admin."))
        accounts = list(site.account_set.exclude(state=Account.State.CLOSED))
        if accounts and not close_accounts:
            detail = f"{site} has {len(accounts)} accounts that are not closed, and their files can still be read."
            raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "Tell their owners, then add --close-accounts."))
        for account in accounts:
            transition_account(account, [*Account.OPEN, Account.State.EXPIRED], Account.State.CLOSED, note=note)
            mail_users(account, "site_retired", note=note)
        for request in AccountRequest.objects.filter(site=site, state__in=AccountRequest.OPEN):
            reject_for_retired_site(request)
        SyncTask.objects.filter(account__site=site).delete()
        _record(EventKind.SITE_RETIRED, site, note=note)


def reinstate_site(site: Site) -> None:
    with transaction.atomic():
        if not Site.objects.filter(pk=site.pk).exclude(retired_at=None).update(retired_at=None):
            raise Conflict(Problem(AccountCode.WRONG_STATE, f"{site} is in service.", "No action is needed."))
        _record(EventKind.SITE_REINSTATED, site)


def _record(kind: EventKind, site: Site, **data: Any) -> None:
    record_event(kind, subject=site, owner_id=None, **data)
