"""Waking or failing the jobs that depend on one that has ended. This needs no cluster, so no site can delay it.

Only dependencies that are new, or whose job has just ended, are looked at: they have `is_due` set.
"""

from collections import defaultdict, deque
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from core.database import PAGE_SIZE, pages, short_transaction
from core.tasks import enqueue
from jobs.dispatch.parking import wake
from jobs.models import Dependency, Job
from jobs.states import IN_GATEWAY, OPEN, Reason, State, Status
from jobs.transitions import for_update, transition_waiting
from sites.schedulers.records import JobAction

BROKEN = Q(must_complete=True, on__state__in=[State.FAILED, State.CANCELLED, State.LOST])
AWAITS_OTHERS = Exists(Dependency.objects.filter(job=OuterRef("pk"), on__state__in=OPEN))

_STILL_WANTED = Q(job__state__in=IN_GATEWAY) & ~Q(job__pending_action=JobAction.CANCEL)


def due_dependencies() -> QuerySet[Dependency]:
    return Dependency.objects.filter(is_due=True)


def review_dependencies() -> None:
    while page := list(due_dependencies()[:PAGE_SIZE]):
        with short_transaction():
            causes = _review(page)
        if causes:
            _fail_chains(causes)


def _review(page: list[Dependency]) -> set[UUID]:
    """Wake the jobs that wait for no other any more. Return the jobs whose dependents have to fail."""
    # The locks make this see any end or parking that is being stored at this moment.
    involved = Job.objects.filter(pk__in={job_id for each in page for job_id in (each.job_id, each.on_id)})
    locked = list(for_update(involved).values_list("pk", flat=True))
    rows = Dependency.objects.filter(pk__in=[each.pk for each in page], on__in=locked)
    verdicts = rows.annotate(is_broken=BROKEN & _STILL_WANTED).values_list("pk", "on", "is_broken")
    broken = {pk: on for pk, on, is_broken in verdicts if is_broken}
    rows.exclude(pk__in=list(broken)).update(is_due=False)  # the others stay due until their jobs have failed
    if wake([each.job_id for each in page], ~AWAITS_OTHERS):
        enqueue("sweep")
    return set(broken.values())


def _fail_chains(causes: set[UUID]) -> None:
    """Fail all that depend on these jobs, directly or not. Each names the first cause."""
    dependents: defaultdict[UUID, list[UUID]] = defaultdict(list)
    for job, on in Dependency.objects.filter(_STILL_WANTED, must_complete=True).values_list("job", "on"):
        dependents[on].append(job)
    for cause in causes:
        doomed = []
        to_visit = deque([cause])
        while to_visit:
            found = dependents.pop(to_visit.popleft(), [])
            doomed += found
            to_visit += found
        detail = f"The job {cause}, on which it depends, did not complete."
        for page in pages(list(dict.fromkeys(doomed))):
            with short_transaction():
                jobs = Job.objects.filter(pk__in=page).exclude(pending_action=JobAction.CANCEL)
                transition_waiting(jobs, Status(State.FAILED, detail, Reason.DEPENDENCY_FAILED))
