"""Looking for jobs on the cluster as their own service account, in one round trip."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType

from django.utils import timezone

from jobs.models import Job
from jobs.outcomes import Findings
from sites import links
from sites.folder.samples import samples_code
from sites.folder.trace import Trace, read_trace, trace_step
from sites.models import Site
from sites.remote.framing import Answer
from sites.schedulers.interface import Record, Unreadable


def search(
    site: Site,
    user: str,
    jobs: list[Job],
    *,
    ask_queue: bool = False,
    ask_history: Collection[Job] = (),
    seal: Collection[Job] = (),
    measure: Collection[Job] = (),
    only_tasks: Mapping[Job, Iterable[int]] = MappingProxyType({}),
) -> dict[Job, Findings]:
    """Read the jobs' folders. A failing queue raises Unreadable. Accounting may fail, as some sites have none."""
    # In the order in which a job passes through them, so that it cannot slip by between two steps.
    steps = _scheduler_steps(site, user, ask_queue, ask_history)
    for job in jobs:
        also = samples_code(is_array=bool(job.tasks), has_gpus=bool(job.placement["gpus"])) if job in measure else ""
        steps[job.scheduler_name] = trace_step(job.folder, seal=job in seal, tasks=only_tasks.get(job), also=also)
    answers = links.run(site, user, steps)
    return _findings(site, user, answers, {job: read_trace(answers[job.scheduler_name]) for job in jobs})


def search_as_control_account(site: Site, user: str, jobs: list[Job]) -> dict[Job, Findings]:
    """Ask only the scheduler, for the jobs of a user who cannot log in."""
    answers = links.run(site, site.user, _scheduler_steps(site, user, True, jobs))
    return _findings(site, user, answers, dict.fromkeys(jobs, Trace(obstacle="cannot be read without its login")))


def _scheduler_steps(site: Site, user: str, ask_queue: bool, ask_history: Collection[Job]) -> dict[str, str]:
    steps = {"queue": site.scheduler.queue_command([user])} if ask_queue else {}
    if ask_history:
        days = max(0, (timezone.now() - min(job.created_at for job in ask_history)).days) + 2
        steps["history"] = site.scheduler.history_command(user, [job.scheduler_name for job in ask_history], days)
    return steps


def _findings(site: Site, user: str, answers: Mapping[str, Answer], traces: Mapping[Job, Trace]) -> dict[Job, Findings]:
    queue = by_job(site.scheduler.read_queue(answers["queue"]) if "queue" in answers else [])
    try:
        records, history_error = site.scheduler.read_history(answers["history"]) if "history" in answers else [], ""
    except Unreadable as error:
        records, history_error = [], str(error)
    history = by_job(records)
    return {
        job: Findings(queue[job.scheduler_name, user], history[job.scheduler_name, user], history_error, trace)
        for job, trace in traces.items()
    }


def by_job(records: Iterable[Record]) -> defaultdict[tuple[str, str], list[Record]]:
    """By name and Unix user: anyone on the cluster can give a job one of our names."""
    grouped = defaultdict(list)
    for record in records:
        grouped[record.name, record.user].append(record)
    return grouped
