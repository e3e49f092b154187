"""Trying each link between the gateway and a job on the cluster, in turn. It changes nothing in the database."""

from collections.abc import Iterator
from contextlib import closing

from sites.doctor import access, basics, profile, trial_jobs
from sites.doctor.findings import Finding, Outcome
from sites.doctor.session import Session
from sites.models import Site

__all__ = ["Finding", "Outcome", "examine"]


def examine(site: Site, *, job_seconds: float | None = None) -> Iterator[Finding]:
    """Check a site. With `job_seconds`, a real job is sent too, and awaited that long."""
    with closing(Session(site)) as session:
        yield from access.hosts(session)
        if not session.connections:
            yield Finding(Outcome.SKIPPED, "the rest", f"It needs a login as {site.user}.")
            return
        yield from access.pool(session)
        yield from session.attempt("personal login", access.personal_users)
        yield from access.other_sites(session)
        yield from session.attempt("keys", access.keys)
        yield from session.attempt("authorized_keys", access.authorized_keys)
        yield from session.attempt("clock", basics.clock)
        yield from session.attempt("workspace", basics.workspace)
        scheduler = list(session.attempt("scheduler", basics.scheduler))
        yield from scheduler
        if any(finding.outcome is Outcome.FAILED for finding in scheduler):
            yield Finding(Outcome.SKIPPED, "the rest", "It needs the scheduler.")
            return
        yield from session.attempt("pool's jobs", basics.pool_visibility)
        yield from session.attempt("accounting", basics.accounting)
        yield from session.attempt("profile", profile.profile)
        yield from session.attempt("test-only", trial_jobs.dry_runs)
        if job_seconds is None:
            yield Finding(
                Outcome.SKIPPED,
                "job",
                "--job runs one. Only that shows that the nodes share the workspace, and can be entered.",
            )
        else:
            yield from session.attempt("job", lambda session: trial_jobs.real_job(session, job_seconds))
