"""Letting a browser into an app, which is on another origin than the portal and does not get its cookies.

The portal hands out a link with a ticket, which works once and for a minute. The app's origin trades it for a cookie.
Both are rows of Django's session table, but sign nobody in to the portal.
"""

from dataclasses import asdict
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session

from accounts.codes import AccountCode
from core.errors import Conflict, Problem
from jobs.interactive.access import Credential, job_to_enter
from jobs.models import Job
from sites.profiles.apps import App

TICKET_SECONDS = 60
TICKET_PATH = "/.jobgate/open"


def app_url(job_id: UUID) -> str | None:
    """Return the origin of a job's app, or None if the gateway has no wildcard name."""
    base = urlsplit(settings.APPS_URL)
    return f"{base.scheme}://{job_id}.{base.netloc}" if base.netloc else None


def app_of(job: Job) -> App:
    if app := job.site.profile.offered_apps.get(job.app):
        return app
    raise Conflict(Problem(AccountCode.WRONG_STATE, "The job serves no app that the site offers.", "Start an app."))


def issue_ticket(credential: Credential, job_id: UUID) -> str:
    """Return the path and query that let one browser in."""
    app_of(job_to_enter(credential, job_id))
    return f"{TICKET_PATH}?ticket={_store('ticket', credential, job_id, TICKET_SECONDS)}"


def redeem_ticket(ticket: str, job_id: UUID) -> str | None:
    """Return the value for a cookie, or None if the ticket is not good."""
    credential = _load("ticket", ticket, job_id)
    if not (credential and Session.objects.filter(pk=ticket).delete()[0]):
        return None
    return _store("cookie", credential, job_id, job_to_enter(credential, job_id).placement["walltime_seconds"])


def credential_of_cookie(cookie: str, job_id: UUID) -> Credential | None:
    return _load("cookie", cookie, job_id)


def _store(kind: str, credential: Credential, job_id: UUID, seconds: int) -> str:
    row = SessionStore()
    row[f"app {kind} {job_id}"] = asdict(credential)
    row.set_expiry(seconds)
    row.create()
    return str(row.session_key)


def _load(kind: str, key: str, job_id: UUID) -> Credential | None:
    stored = SessionStore(key).get(f"app {kind} {job_id}") if key.isascii() and key.isalnum() else None
    return Credential(**stored) if stored else None
