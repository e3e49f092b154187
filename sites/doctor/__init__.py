"""Trying each link between the gateway and a job on the cluster, in turn. It changes nothing in the database."""

from collections.abc import Iterator
from contextlib import closing

from sites.doctor import access, ground, offer, trials
from sites.doctor.visit import Finding, Outcome, Visit
from sites.models import Site

__all__ = ["Finding", "Outcome", "examine"]


def examine(site: Site, *, job_seconds: float | None = None) -> Iterator[Finding]:
    """With `job_seconds`, a real job is sent too, and awaited that long."""
    with closing(Visit(site)) as visit:
        yield from access.hosts(visit)
        if not visit.connections:
            yield Finding(Outcome.SKIPPED, "the rest", f"It needs a login as {site.user}.")
            return
        yield from access.pool(visit)
        yield from access.other_sites(visit)
        yield from visit.attempt("keys", access.keys)
        yield from visit.attempt("authorized_keys", access.authorized_keys)
        yield from visit.attempt("clock", ground.clock)
        yield from visit.attempt("workspace", ground.workspace)
        scheduler = list(visit.attempt("scheduler", ground.scheduler))
        yield from scheduler
        if any(finding.outcome is Outcome.FAILED for finding in scheduler):
            yield Finding(Outcome.SKIPPED, "the rest", "It needs the scheduler.")
            return
        yield from visit.attempt("pool's jobs", ground.sight_of_pool)
        yield from visit.attempt("accounting", ground.accounting)
        yield from visit.attempt("profile", offer.profile)
        yield from visit.attempt("test-only", trials.dry_runs)
        if job_seconds is None:
            yield Finding(Outcome.SKIPPED, "job", "--job runs one. Only that shows that the nodes share the workspace.")
        else:
            yield from visit.attempt("job", lambda visit: trials.real_job(visit, job_seconds))
