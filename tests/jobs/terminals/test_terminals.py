"""Who gets a terminal, and how keys travel. `tests/client/test_shell.py` opens real ones."""

from contextlib import closing
from datetime import timedelta
from uuid import uuid4

import pytest
from celery import Celery
from django.utils import timezone

from accounts.models import Account
from core.errors import Unavailable
from jobs.models import Job
from jobs.terminals import keystrokes
from jobs.terminals.keystrokes import MAX_WAITING, Keys, receive_keys, send_keys
from sites.models import LoginStatus, Maintenance
from sites.sandbox import Redis
from tests.support.clusters import running
from tests.support.people import ok, refused

SHELL = {"script": "bash -i", "interactive": True, "resources": {"gpus": 1}}


def offer(site, pool):
    if not site.profile.interactive.enabled:
        site.profile_text += '\n[interactive]\nenabled = true\nmax_walltime = "4h"\noptions = ["--nice=5"]'
    site.pool = pool
    site.save()


def test_only_where_the_profile_turns_it_on_and_the_account_has_its_own_unix_user(site, account, student):
    unavailable = [("interactive_unavailable", "interactive")]
    assert refused(student.post("/jobs", SHELL), 422) == unavailable
    offer(site, pool=["pool1"])
    assert refused(student.post("/jobs", SHELL), 422) == unavailable  # it is from before the pool
    offer(site, pool=[])
    assert refused(student.post("/jobs", SHELL), 422) == unavailable
    Account.objects.update(unix_user="ada", is_personal=True)
    assert ok(student.post("/jobs/check", SHELL))["placement"]
    offer(site, pool=["pool1"])
    Account.objects.update(unix_user="pool1", is_personal=False)
    verdict = ok(student.post("/jobs/check", SHELL))
    assert (verdict["placement"]["walltime_seconds"], verdict["directives"][-1]) == (7200, "--nice=5")


def test_under_the_grant_and_the_rules(site, account, student):
    offer(site, pool=["pool1"])
    Account.objects.update(unix_user="pool1")
    too_much = SHELL | {"array": "1-2", "resources": {"gpus": 8, "walltime": "5h"}}
    codes = {code for code, _ in refused(student.post("/jobs", too_much), 422)}
    assert codes == {"exceeds_grant", "walltime_too_long", "conflicting_options"}


@pytest.fixture
def offered(site, account):
    offer(site, pool=["pool1"])
    Account.objects.update(unix_user="pool1")


def test_it_is_refused_at_once_in_a_maintenance(offered, site, student):
    Maintenance.objects.create(site=site, starts_at=timezone.now(), ends_at=timezone.now() + timedelta(hours=1))
    assert refused(student.post("/jobs", SHELL), 422) == [("terminal_must_wait", "interactive")]


def test_no_login_is_tried_for_an_account_that_has_no_unix_user_yet(offered, student):
    Account.objects.update(state="provisioning", unix_user="", folder="")
    job = ok(student.post("/jobs", SHELL), 202)["id"]
    assert refused(student.post(f"/jobs/{job}/terminal"), 409) == [("terminal_must_wait", None)]
    assert not LoginStatus.objects.exists()


def test_a_member_who_has_left_can_neither_open_one_nor_type(offered, account, member):
    job = ok(member.post("/jobs", SHELL), 202)["id"]
    Job.objects.update(state="running")
    account.memberships.all().delete()
    for route in ("terminal", "terminal/input"):
        assert refused(member.post(f"/jobs/{job}/{route}"), 403) == [("not_allowed", None)]


def test_a_resubmit_can_make_it_an_ordinary_job(offered, student):
    job = f"/jobs/{ok(student.post('/jobs', SHELL), 202)['id']}"
    ok(student.post(f"{job}/cancel"))
    path = f"{job}/resubmit"
    assert ok(student.post(path), 202)["interactive"]
    assert not ok(student.post(path, {"interactive": False}), 202)["interactive"]


def test_keys_pass_redis_in_order_unreadable_and_bounded(tmp_path, monkeypatch):
    with running(Redis(tmp_path)) as server, Celery(broker=server.url, set_as_current=False) as app:
        monkeypatch.setattr(keystrokes, "broker", lambda: app)
        job, sent = uuid4(), [Keys(b"secret\xff%d" % n, (n, 80)) for n in range(MAX_WAITING)]
        for keys in sent:
            send_keys(job, keys)
        with pytest.raises(Unavailable, match="behind"):
            send_keys(job, Keys())
        with app.connection_for_read() as connection:
            first = connection.default_channel.basic_get(f"keys-{job.hex}", no_ack=True).payload
        assert b"secret".hex() not in first["typed"]
        with closing(receive_keys(job)) as arriving:
            assert [next(filter(None, arriving)) for _ in sent[1:]] == sent[1:]
