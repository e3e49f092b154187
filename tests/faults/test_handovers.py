"""Work that passes from one process to another through the database."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F

from core import tasks
from jobs.dispatch.results import record_results, return_to_accepted
from jobs.models import Job
from jobs.states import Reason, State
from sites.job_folder.attempts import Attempt, Progress
from sites.schedulers.records import Receipt, Result


def test_a_task_is_sent_only_after_the_commit(transactional_db, settings):
    def messages():
        tasks._sender.submit(lambda: None).result()  # whatever was handed over before is sent by now
        return set((settings.HOME / "broker").glob("*.msg"))

    before = messages()
    with transaction.atomic():
        tasks.enqueue("poll", 1)
        transaction.set_rollback(True)
    with transaction.atomic():
        tasks.enqueue("poll", 1)
        assert messages() == before
    assert len(messages() - before) == 1


def test_a_dispatcher_whose_lease_has_passed_on_cannot_call_the_job_back(job):
    Job.objects.update(state=State.SUBMITTING)
    late = Job.objects.get()
    Job.objects.update(due_at=F("due_at") + timedelta(seconds=22))
    return_to_accepted(late, Reason.SITE_UNREACHABLE, "It waits.")
    assert Job.objects.get().state == State.SUBMITTING
    return_to_accepted(Job.objects.get(), Reason.SITE_UNREACHABLE, "It waits.")
    assert Job.objects.get().state == State.ACCEPTED


def test_a_job_whose_earlier_attempt_may_yet_arrive_cannot_be_cancelled_in_the_gateway_alone(job, student):
    Job.objects.update(state=State.SUBMITTING, attempt=2, is_resent=True)
    deferred = Attempt(Progress.STARTED, Receipt(Result.DEFERRED))
    for attempt in (Attempt(Progress.SKIPPED), Attempt(Progress.UNWRITABLE), deferred, deferred):
        assert not record_results({Job.objects.get(): attempt}, fresh=set())
    assert student.post(f"{job}/cancel").json()["state"] == "submitting"
