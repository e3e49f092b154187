"""Work goes on after the clock is set back."""

from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.mail.outbox import due_mail
from accounts.models import Mail
from jobs.control.actions import due_actions
from jobs.dispatch.dispatcher import due_jobs
from jobs.models import Job, Sweep
from jobs.tracking import poll
from sites.models import LoginStatus, Site
from worker.app import SWEEP_SECONDS, CalmScheduler, app
from worker.clock import release_postdated_work
from worker.heartbeat import record_sweep

HOUR = timedelta(hours=1)


@pytest.fixture
def set_back(monkeypatch):
    real_now = timezone.now
    return lambda: monkeypatch.setattr(timezone, "now", lambda: real_now() - HOUR)


def test_what_was_due_is_due_and_a_pause_keeps_its_length(job, site, set_back):
    LoginStatus.objects.create(site=site, user="svc", retry_at=timezone.now() + timedelta(minutes=5))
    Job.objects.update(missing_since=timezone.now())
    record_sweep()
    set_back()
    assert not due_jobs()
    for _ in range(2):  # the second finds nothing to correct
        record_sweep()
        assert due_jobs().count() == 1
        assert due_mail().count() == Mail.objects.count() > 0
        assert Job.objects.get().missing_since < timezone.now()
        assert timedelta(minutes=4) < LoginStatus.objects.get().retry_at - timezone.now() < timedelta(minutes=5)
        assert 0 <= Sweep.age_seconds() < 30
    Job.objects.update(state="running")
    assert list(poll.sites_to_poll()) == [site]


def test_a_poll_that_was_under_way_does_not_put_off_the_next(job, site, set_back, monkeypatch):
    Job.objects.update(state="running")
    monkeypatch.setattr(poll, "poll_now", lambda site: set_back())
    poll.poll(site)
    site.refresh_from_db()
    assert site.polled_at <= timezone.now()
    assert site.next_poll_at <= timezone.now() + timedelta(seconds=site.profile.poll_interval)


def test_a_change_that_no_worker_saw_holds_up_no_job_cancel_or_poll(job, site):
    ahead = timezone.now() + HOUR
    Job.objects.update(created_at=ahead, due_at=ahead)
    release_postdated_work()
    assert due_jobs().count() == 1
    Job.objects.update(state="running", pending_action="cancel", action_due_at=ahead)
    Site.objects.update(next_poll_at=ahead)
    release_postdated_work()
    assert (due_actions().count(), poll.sites_to_poll().count()) == (1, 1)


def test_beat_goes_on(monkeypatch):
    scheduler = CalmScheduler(app)
    assert scheduler.tick() <= SWEEP_SECONDS
    real_now = app.now
    monkeypatch.setattr(app, "now", lambda: real_now() - HOUR)
    assert scheduler.tick() <= SWEEP_SECONDS
