"""Looking for jobs on the cluster as their own service account, in one round trip."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from types import MappingProxyType

from django.utils import timezone

from jobs.models import Job
from jobs.tracking.outcomes import Evidence
from sites import connections
from sites.job_folder.samples import samples_code
from sites.job_folder.trace import Trace, read_trace, trace_command
from sites.models import Site
from sites.schedulers.records import Record, UnreadableOutput
from sites.ssh.framing import Answer


def look_up(
    site: Site,
    user: str,
    jobs: list[Job],
    *,
    ask_queue: bool = False,
    ask_history: Collection[Job] = (),
    seal: Collection[Job] = (),
    measure: Collection[Job] = (),
    only_tasks: Mapping[Job, Iterable[int]] = MappingProxyType({}),
) -> dict[Job, Evidence]:
    """Read the jobs' folders. A failing queue raises Unreadable. Accounting may fail, as some sites have none."""
    # In the order in which a job passes through them, so that it cannot slip by between two steps.
    commands = _scheduler_commands(site, user, ask_queue, ask_history)
    wrapped = [job for job in jobs if job.parent_id is None]
    for job in wrapped:
        also = samples_code(is_array=bool(job.tasks), has_gpus=bool(job.placement["gpus"])) if job in measure else ""
        commands[job.scheduler_name] = trace_command(job.folder, seal=job in seal, tasks=only_tasks.get(job), also=also)
    answers = connections.run(site, user, commands) if commands else {}
    traces = dict.fromkeys(jobs, Trace(obstacle="has no record, since another job submitted it"))
    traces |= {job: read_trace(site.scheduler, answers[job.scheduler_name]) for job in wrapped}
    return _evidence(site, user, answers, traces)


def look_up_as_control_account(site: Site, user: str, jobs: list[Job]) -> dict[Job, Evidence]:
    """Ask only the scheduler, for the jobs of a user who cannot log in."""
    answers = connections.run(site, site.user, _scheduler_commands(site, user, True, jobs))
    return _evidence(site, user, answers, dict.fromkeys(jobs, Trace(obstacle="cannot be read without its login")))


def _scheduler_commands(site: Site, user: str, ask_queue: bool, ask_history: Collection[Job]) -> dict[str, str]:
    commands = {"queue": site.scheduler.queue_command([user])} if ask_queue else {}
    if ask_history:
        days = max(0, (timezone.now() - min(job.created_at for job in ask_history)).days) + 2
        if names := [job.scheduler_name for job in ask_history if job.parent_id is None]:
            commands["history"] = site.scheduler.history_command(user, names, days)
        if by_id := {job.scheduler_job_id: job.scheduler_name for job in ask_history if job.parent_id}:
            commands["history by id"] = site.scheduler.history_by_id_command(user, by_id, days)
    return commands


def _evidence(site: Site, user: str, answers: Mapping[str, Answer], traces: Mapping[Job, Trace]) -> dict[Job, Evidence]:
    children = {(user, job.scheduler_job_id): job.scheduler_name for job in traces if job.parent_id}
    queue = by_job(with_names(site.scheduler.read_queue(answers["queue"]) if "queue" in answers else [], children))
    try:
        records = [
            record
            for name in answers
            if name.startswith("history")
            for record in site.scheduler.read_history(answers[name])
        ]
        history_error = ""
    except UnreadableOutput as error:
        records = []
        history_error = str(error)
    history = by_job(records)
    return {
        job: Evidence(queue[job.scheduler_name, user], history[job.scheduler_name, user], history_error, trace)
        for job, trace in traces.items()
    }


def with_names(records: Iterable[Record], children: Mapping[tuple[str, str], str]) -> list[Record]:
    """Give the records of jobs that other jobs submitted the gateway's names. `children` are by Unix user and id."""
    return [replace(each, name=name) if (name := children.get((each.user, each.id))) else each for each in records]


def by_job(records: Iterable[Record]) -> defaultdict[tuple[str, str], list[Record]]:
    """Group records by name and Unix user, since anyone on the cluster can give a job one of our names."""
    grouped = defaultdict(list)
    for record in records:
        grouped[record.name, record.user].append(record)
    return grouped
