"""Comparing the stored jobs with one listing of the queue, and looking further where that leaves a doubt."""

import logging
import random
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from accounts.provisioning.disk_usage import measure_soon
from core.database import load_related
from core.tasks import enqueue
from jobs.models import Job
from jobs.tracking import duplicates
from jobs.tracking.array_tasks import read_task_states
from jobs.tracking.changes import JobSummary, possibly_changed
from jobs.tracking.locked_out import locked_out_accounts
from jobs.tracking.lookup import by_job, look_up, look_up_as_control_account
from jobs.tracking.outcomes import Evidence
from jobs.tracking.updates import PolledJob, store_updates
from sites import connections
from sites.models import Site
from sites.schedulers.records import JobAction, Record, UnreadableOutput, scheduler_name
from sites.ssh.errors import SshError

log = logging.getLogger(__name__)

FOLDERS_AT_ONCE = 100  # with the accounting's half, these must fit one command's deadline on a slow file system
SECONDS_FOR_EACH_USER = 5


class Comparison:
    """`summaries` were read before the queue was, which the Unix user `asker` has listed."""

    def __init__(self, site: Site, summaries: list[JobSummary], listing: list[Record], asker: str) -> None:
        self._site = site
        self._asker = asker
        self._live = {(record.user, record.id) for record in listing if record.phase.is_live}
        self._plain: list[PolledJob] = []
        self._doubtful: defaultdict[str, list[PolledJob]] = defaultdict(list)
        self._leftovers = duplicates.of_ended_jobs(site, listing, {scheduler_name(job.pk) for job in summaries})
        queue = by_job(listing)
        self.changed = possibly_changed(summaries, queue)
        jobs = [job for job in Job.objects.filter(pk__in=self.changed) if self.changed[job.pk].is_like(job)]
        load_related(jobs, "account")
        task_states = read_task_states(jobs)
        for job in jobs:
            user = job.account.unix_user
            polled = PolledJob(job, queue[job.scheduler_name, user], task_states.get(job.pk, {}), site.profile.timeouts)
            (self._plain if polled.queue_suffices else self._doubtful[user]).append(polled)

    @property
    def users_to_inspect(self) -> set[str]:
        return {*self._doubtful, *self._leftovers}

    def store_what_is_clear(self) -> None:
        store_updates([(each, Evidence(each.records)) for each in self._plain], self._site.scheduler)

    def inspect(self, user: str) -> None:
        """Look for the user's doubtful jobs as that user, and remove their duplicates."""
        site = self._site
        own = self._doubtful.get(user, [])
        began = time.monotonic()
        random.shuffle(own)  # so that what one poll has no time for comes up in another
        try:
            while own and time.monotonic() - began < SECONDS_FOR_EACH_USER:
                listed = {each.job: each for each in own[:FOLDERS_AT_ONCE]}
                unlisted = [job for job, each in listed.items() if not each.records]
                renamed = [job for job in unlisted if (user, job.scheduler_job_id) in self._live]
                # A site may hide some of a user's jobs from the control account.
                _inspect_jobs(site, user, listed, renamed, ask_queue=bool(unlisted) and user != self._asker)
                del own[:FOLDERS_AT_ONCE]
            duplicates.remove(site, user, self._leftovers.get(user, [])[:FOLDERS_AT_ONCE])
        except (SshError, UnreadableOutput) as error:
            log.warning("Cannot read the folders of %s: %s", user, error, extra={"site": site.name})
            self.inspect_without_login(user)

    def inspect_without_login(self, user: str) -> None:
        """Let the scheduler's records decide for accounts that are over. Others wait for their login to work again."""
        site = self._site
        locked_out = set(locked_out_accounts().filter(site=site, unix_user=user).values_list("pk", flat=True))
        if own := [each for each in self._doubtful.get(user, []) if each.job.account_id in locked_out][
            :FOLDERS_AT_ONCE
        ]:
            with suppress(SshError, UnreadableOutput):  # the next poll reports that
                evidence = look_up_as_control_account(site, user, [each.job for each in own])
                store_updates([(each, evidence[each.job]) for each in own], site.scheduler)


def _inspect_jobs(site: Site, user: str, listed: dict[Job, PolledJob], renamed: list[Job], *, ask_queue: bool) -> None:
    """Read the folders and the accounting of jobs that the queue does not explain.

    Those are jobs that have ended, left the queue or have a duplicate in it, and arrays with such a task.
    """
    scheduler = site.scheduler
    if renamed:  # or their ids were reused, which the command tells apart
        commands = {
            job.scheduler_name: scheduler.rename_command(
                job.scheduler_job_id, name=job.scheduler_name, folder=job.folder
            )
            for job in renamed
        }
        answers = connections.run(site, user, commands)
        listed = {job: each for job, each in listed.items() if job not in renamed or answers[job.scheduler_name].status}
    # A cancel seals the folder at once, so that a submit command that is still under way cannot run the job after all.
    ended = [job for job, each in listed.items() if not each.is_live]
    seal = {job for job in ended if listed[job].known.accounting_is_due or job.pending_action == JobAction.CANCEL}
    # Where jobs always leave the queue at once, the folder mostly suffices, and accounting is slow.
    gone = [job for job, each in listed.items() if each.is_unlisted]
    ask_history = {job for job in gone if scheduler.lists_ended_jobs or listed[job].was_missing or job.parent_id}
    # Should its folder be gone, the records of all of its submissions count.
    ask_history |= {job for job in ended if job.is_resent and scheduler.lists_ended_jobs}
    only_tasks = {job: each.tasks_in_doubt for job, each in listed.items() if job.tasks and each.is_alone}
    measure = {job for job, each in listed.items() if not (each.is_live and each.is_alone)}
    evidence = look_up(
        site,
        user,
        list(listed),
        ask_queue=ask_queue,
        ask_history=ask_history,
        seal=seal,
        measure=measure,
        only_tasks=only_tasks,
    )
    pairs = [(listed[job], found) for job, found in evidence.items()]
    if not ask_queue:
        pairs = [(each, replace(found, queue=each.records)) for each, found in pairs]
    if accounts := {job.account_id for job in store_updates(pairs, scheduler)}:
        measure_soon(site.account_set.filter(pk__in=accounts))
    enqueue("sweep")  # an end may free a limit or a dependency
    duplicates.remove(site, user, [record for _, found in pairs for record in duplicates.of_open_job(found)])
