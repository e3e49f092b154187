from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from accounts.grants.lifecycle import apply_end_dates
from accounts.models import Account, Event
from gateway.api.examples import JOB
from jobs.dispatch.admission import admit
from jobs.models import Job
from sites.models import Site
from tests.support.people import ok

TWO_GPUS = [{"gpus": 2, "memory": "64G", "disk": "1G"}]


def going():
    accepted = Job.objects.filter(state="accepted")
    return [job.name for job in admit(Site.objects.get(), list({job.account_id for job in accepted}))]


def send(student, name, gpus=1, **fields):
    return ok(student.post("/jobs", JOB.value | {"name": name, "resources": {"gpus": gpus}, **fields}), 202)


def test_a_cap_on_gpus_lets_jobs_go_in_order(grant_account, student):
    grant_account(job_classes=TWO_GPUS, max_gpus_in_use=2)
    for name, gpus in (("a", 1), ("b", 2), ("c", 1)):
        send(student, name, gpus)
    assert going() == ["a"]
    assert Job.objects.get(name="c").reason == "gpu_limit"
    Job.objects.filter(name="a").update(state="running")
    assert going() == []
    Job.objects.filter(name="a").update(state="completed")
    assert going() == ["b"]


def test_an_array_counts_with_the_tasks_that_may_run_at_once(grant_account, student):
    grant_account(max_gpus_in_use=3)
    for name, array in (("array", "1-9%2"), ("fits", None), ("waits", None)):
        send(student, name, array=array)
    assert going() == ["array", "fits"]


@pytest.mark.parametrize(
    ("change", "state", "reason"),
    [
        ({"state": "suspended"}, "accepted", "account_suspended"),
        ({"state": "provisioning"}, "accepted", "account_provisioning"),
        ({"expires_at": timezone.now() - timedelta(seconds=1)}, "failed", "account_expired"),
    ],
)
def test_the_account_is_checked_again_just_before_submission(job, student, change, state, reason):
    Account.objects.update(**change)
    assert going() == []
    assert ok(student.get(job)).items() >= {"state": state, "reason": reason}.items()


def test_an_account_expires_once(account):
    Account.objects.update(expires_at=timezone.now())
    apply_end_dates()
    apply_end_dates()
    assert Account.objects.get().state == "expired"
    assert Event.objects.filter(kind="account.expired").count() == 1


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", check=True, dry_run=True)


def test_a_job_without_a_gpu_does_not_wait_for_gpus(grant_account, student):
    grant_account(max_gpus_in_use=1)
    send(student, "a"), send(student, "b"), send(student, "setup", 0, setup=True)
    assert going() == ["a", "setup"]


def test_an_array_that_no_longer_fits_a_lowered_limit_does_not_block_the_rest(account, site, student):
    array, _ = send(student, "array", array="1-4"), send(student, "later")
    site.profile_text = "max_running_jobs = 2\n" + site.profile_text
    site.save()
    assert going() == ["later"]
    assert ok(student.get(f"/jobs/{array['id']}"))["reason"] == "limit_lowered"


def test_nor_does_a_job_that_no_longer_fits_a_lowered_cap_on_gpus(grant_account, student):
    account = grant_account(job_classes=TWO_GPUS)
    large, _ = send(student, "large", 2), send(student, "later")
    Account.objects.update(grant_json=account.grant_json | {"max_gpus_in_use": 1})
    assert going() == ["later"]
    assert ok(student.get(f"/jobs/{large['id']}"))["reason"] == "limit_lowered"


def test_accounts_take_turns(grant_account, student):
    first, second = (str(grant_account().pk) for _ in range(2))
    for name, account in (("a1", first), ("a2", first), ("a3", first), ("b1", second)):
        send(student, name, account=account)
    assert set(going()[:2]) == {"a1", "b1"}


SINGLETON = "#SBATCH --dependency=singleton\nsrun true"


def test_a_singleton_waits_for_the_earlier_jobs_of_its_name(grant_account, student):
    grant_account()
    first, second, third = (send(student, "train", script=script) for script in ("srun true", SINGLETON, SINGLETON))
    send(student, "other", script=SINGLETON)
    assert going() == ["train", "other"]
    assert ok(student.get(f"/jobs/{third['id']}"))["reason"] == "singleton"
    Job.objects.filter(pk=first["id"]).update(state="queued")
    ok(student.post(f"/jobs/{second['id']}/cancel"))
    assert going() == ["other"]
    Job.objects.filter(pk=first["id"]).update(state="failed")
    assert going() == ["train", "other"]


def test_a_singleton_does_not_wait_for_another_accounts_job(grant_account, student):
    accounts = [grant_account(), grant_account()]
    for account in accounts:
        send(student, "train", script=SINGLETON, account=str(account.pk))
    assert going() == ["train", "train"]


def test_a_singleton_cannot_replace_a_job_that_another_of_its_name_waits_for(grant_account, student):
    grant_account()
    first = send(student, "train", script=SINGLETON)
    send(student, "train", depends_on=[first["id"]])
    refusal = ok(student.post(f"/jobs/{first['id']}/resubmit", {"replace": True}), 422)
    assert [error["code"] for error in refusal["errors"]] == ["dependency_cycle"]
