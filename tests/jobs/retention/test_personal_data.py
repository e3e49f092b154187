import json
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from accounts.models import Account, Mail
from core.errors import Conflict
from gateway.api.examples import APPLICATION, JOB
from jobs.models import Job, Measurement
from jobs.retention.personal_data import erase
from jobs.states import State, Status
from jobs.transitions import transition
from jobs.usage.gpu_hours import usage_of
from tests.support.people import activated, ok

OWN = "ownwords"


def places_of(word):
    return [model.__name__ for model in apps.get_models() if word in str(list(model._base_manager.values())).lower()]


@pytest.fixture
def past(site, student, tutor, administrator):
    """A person who has left words wherever one can."""
    classes = [APPLICATION.value["job_classes"][0] | {"name": OWN}]
    application = APPLICATION.value | {"project": OWN, "description": OWN, "job_classes": classes}
    path = "/account-requests/" + ok(student.post("/account-requests", application), 201)["id"]
    ok(student.post(f"{path}/revise", {"note": OWN}))
    ok(tutor.post(f"{path}/approve", {"note": "I know student@example.edu well."}))
    account = activated(Account.objects.get(pk=ok(administrator.post(f"{path}/approve"))["account"]))
    course = APPLICATION.value | {"students": ["student@example.edu", "other-student@example.org"]}
    ok(tutor.post("/account-requests", course), 201)
    ok(student.post("/tokens", {"name": OWN}), 201)
    ok(student.post("/webhooks", {"url": f"https://{OWN}.invalid/"}), 201)
    words = {"name": OWN, "script": f"srun {OWN}", "labels": {OWN: OWN}, "env": {"A": OWN}, "notify": ["end"]}
    job = Job.objects.get(pk=ok(student.post("/jobs", JOB.value | words, idempotency_key=OWN), 202)["id"])
    now = timezone.now()
    transition(job, Status(State.COMPLETED, "It completed.", started_at=now - timedelta(minutes=30), ended_at=now))
    return account


def test_the_export_has_a_persons_rows_and_no_secret(past, student, outsider):
    Measurement.objects.create(job=Job.objects.get(), text='{"runs": 1}')
    text = student.get("/me/export").getvalue().decode()
    data = json.loads(text)
    assert [len(data[table]) for table in ("person", "requests", "accounts", "jobs", "webhooks")] == [1] * 5
    assert OWN in data["jobs"][0]["script"]
    assert (data["jobs"][0]["usage"], data["jobs"][0]["task_states"]) == ({"runs": 1}, None)
    assert student.user.tokens.first().digest not in text
    assert "whsec_" not in text
    assert OWN not in outsider.get("/me/export").getvalue().decode()


def test_erasing_leaves_no_word_or_address_and_keeps_the_totals(past, student, administrator):
    assert len(places_of(OWN)) > 7
    erase(user=student.user, admin=administrator.user)
    assert places_of(OWN) == places_of("student@example.edu") == []
    assert "AccountRequest" in places_of("other-student@example.org")
    assert (usage_of(past).jobs, usage_of(past).gpu_hours_used) == (1, 0.5)


def test_erasing_leaves_the_mail_on_someone_with_a_longer_address(student, administrator):
    mail = Mail.objects.create(to="tutor@example.edu", body=f"phd-{student.user.email} asks for an account.")
    erase(user=student.user, admin=administrator.user)
    assert list(Mail.objects.all()) == [mail]


def test_erasing_waits_for_jobs_on_the_cluster(job, student, administrator):
    Job.objects.update(state="running")
    with pytest.raises(Conflict, match="being cancelled"):
        erase(user=student.user, admin=administrator.user)
    assert (Job.objects.get().pending_action, student.get("/me").status_code) == ("cancel", 401)
