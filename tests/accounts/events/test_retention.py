from datetime import timedelta

from django.db.models import F, QuerySet

from accounts.events import retention
from accounts.events.retention import prune_events
from accounts.models import Event
from gateway.api.examples import JOB
from tests.support.people import ok, refused


def events(caller, after=0):
    return ok(caller.get(f"/events?after={after}"))["results"]


def test_old_job_events_go_and_decisions_stay(job, student, tutor, administrator, settings, monkeypatch):
    ok(administrator.post(f"{job}/cancel"))
    own = ok(student.post("/jobs", JOB.value), 202)["id"]
    ok(student.post(f"/jobs/{own}/cancel"))
    before, everything = events(student), events(administrator)
    QuerySet.update(Event.objects.all(), created_at=F("created_at") - timedelta(days=366))
    recent = ok(student.post("/jobs", JOB.value), 202)["id"]
    events(student)

    settings.EVENT_DAYS = 0
    prune_events()
    assert len(events(student)) == len(before) + 1
    settings.EVENT_DAYS = 365
    monkeypatch.setattr(retention, "AT_ONCE", 3)
    for _ in everything:
        prune_events()
    kept = [each for each in everything if each["kind"][:4] != "job." or each["actor"] == administrator.user.email]
    *old, new = events(administrator)
    assert ([each["id"] for each in old], new["subject"]) == ([each["id"] for each in kept], recent)
    assert [each["kind"] for each in old[-2:]] == ["job.cancel_requested", "job.cancelled"]

    last = before[-1]["id"]
    for caller in (student, administrator):
        response = caller.get(f"/events?after={last - 1}")
        assert refused(response, 410) == [("events_pruned", "after")]
        assert f"after={last}" in response.json()["errors"][0]["fix"]
        assert events(caller, last) == [new]
    ok(tutor.get("/events?after=1"))  # has missed nothing
