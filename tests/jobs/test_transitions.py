"""Many jobs' changes at once."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import Event, Mail
from jobs.models import Job
from jobs.states import State, Status
from jobs.tracking.changes import job_summaries, possibly_changed
from jobs.tracking.lookup import by_job
from jobs.tracking.outcomes import Evidence
from jobs.tracking.updates import PolledJob, store_updates
from jobs.transitions import Transition, transition, transition_all
from sites.schedulers.records import Phase, Record
from tests.support.people import ok

JOB = {"script": "true", "resources": {"gpus": 1}, "notify": ["start"]}


def queued(student, count):
    sent = ok(student.post("/jobs/bulk", {"jobs": [JOB] * count}), 202)["results"]
    jobs = list(Job.objects.filter(pk__in=[job["id"] for job in sent]))
    return transition_all(
        [Transition(job, Status(State.QUEUED, "Why.", scheduler_job_id=str(n))) for n, job in enumerate(jobs)]
    )


def listed(job, phase=Phase.WAITING, why="Why."):
    return Record(job.scheduler_name, "svc", job.scheduler_job_id, phase, "RUNNING", why=why)


def test_the_queries_do_not_grow_with_the_jobs_that_changed(site, account, student):
    def queries_for(count):
        found = [
            (PolledJob(job, [], {}, site.profile.timeouts), Evidence([listed(job, Phase.RUNNING)]))
            for job in queued(student, count)
        ]
        with CaptureQueriesContext(connection) as queries:
            store_updates(found, site.scheduler)
        return len(queries)

    assert queries_for(2) == queries_for(40)
    assert Job.objects.filter(state="running").exclude(started_at=None).count() == 42
    assert Event.objects.filter(kind="job.running").count() == 42
    assert Mail.objects.filter(subject__startswith="Job running").count() == 42


def test_a_job_that_someone_else_has_moved_is_left_and_no_other_column_is_disturbed(account, student):
    stale, relabelled, other = queued(student, 3)
    transition(Job.objects.get(pk=stale.pk), Status(State.CANCELLED, "Gone."))
    Job.objects.filter(pk=relabelled.pk).update(pending_action="cancel")
    running, ended = Status(State.RUNNING, "Runs."), Status(State.COMPLETED, "Done.", exit_code=0)
    assert transition_all([Transition(stale, running), Transition(relabelled, running), Transition(other, ended)]) == [
        relabelled,
        other,
    ]
    stored = {job: (job.state, job.pending_action, job.exit_code) for job in Job.objects.all()}
    assert stored == {
        stale: ("cancelled", "", None),
        relabelled: ("running", "cancel", None),
        other: ("completed", "", 0),
    }


def test_a_glance_passes_over_only_what_stands_as_it_is_stored(site, account, student):
    same, other_reason, started, _gone, twice, resent, array = jobs = queued(student, 7)
    Job.objects.filter(pk=resent.pk).update(is_resent=True)
    Job.objects.filter(pk=array.pk).update(tasks=[1, 2])
    records = [listed(job) for job in (same, twice, twice, resent, array)]
    records += [listed(other_reason, why="Another."), listed(started, Phase.RUNNING)]
    assert possibly_changed(job_summaries(site), by_job(records)).keys() == {job.pk for job in jobs[1:]}
