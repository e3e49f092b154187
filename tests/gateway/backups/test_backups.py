"""The backup's file and the database's side of a restore. `test_prune_and_restore.py` has the cluster's side."""

import json
import sqlite3
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.apps import apps
from django.core import signing
from django.core.management import call_command
from django.db import connection

from accounts.auth.totp import enrol, new_secret, verify
from accounts.events.sequence import number_events
from accounts.models import Delivery, Event, Mail, Token, User, Webhook
from core.encryption import decrypt
from gateway.api.examples import JOB
from gateway.backups.archive import DATABASE, MANIFEST, BackupError
from gateway.backups.create import save_backup
from gateway.backups.restore import restore
from gateway.home import new_key
from jobs.logs import follow
from jobs.logs.location import LogFile
from jobs.models import Job, Label, Payload
from jobs.secrets import decrypt_secrets
from jobs.usage.rollup import roll_up
from tests.support.people import ok, refused
from tests.support.signing_in import app_code
from tests.support.waiting import eventually

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def file(tmp_path, transactional_db):
    return tmp_path / "backup.zip"


def rows():
    kept = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    return {model.__name__: list(model._base_manager.order_by("pk").values()) for model in kept}


def changed(file, *, sql="", **manifest):
    """A well-formed archive with other contents."""
    with zipfile.ZipFile(file) as archive:
        manifest = json.loads(archive.read(MANIFEST)) | manifest
        database = archive.extract(DATABASE, file.parent)
    with closing(sqlite3.connect(database)) as opened:
        opened.executescript(sql)
    with zipfile.ZipFile(other := file.with_name("changed.zip"), "w") as archive:
        archive.writestr(MANIFEST, json.dumps(manifest))
        archive.write(database, DATABASE)
    return other.read_bytes()


def test_a_new_gateway_gets_every_row_and_the_key(file, account, student, settings):
    job = ok(student.post("/jobs", JOB.value | {"env": {"KEY": {"secret": "hunter2"}}, "labels": {"ü": "漢"}}), 202)
    ok(student.post(f"/jobs/{job['id']}/cancel"))
    cursor, signed = ok(student.get("/events"))["results"][-1]["id"], signing.dumps("a tutor's link")
    save_backup(file)
    assert file.stat().st_mode & 0o777 == 0o600
    before = rows()

    call_command("flush", interactive=False)
    (settings.HOME / "secret_key").unlink()
    assert restore(file).replaced is None
    assert {name for name, found in rows().items() if found != before[name]} == {
        "Backup",
        "EventCounter",
        "RestoreCheck",
    }
    assert signing.loads(signed) == "a tutor's link"
    assert decrypt_secrets(Payload.objects.get().secrets) == {"KEY": "hunter2"}

    new = ok(student.post("/jobs", JOB.value), 202)
    # A client that had seen a thousand events more before the loss still gets the new one.
    assert [each["subject"] for each in ok(student.get(f"/events?after={cursor + 1000}"))["results"]] == [new["id"]]


def test_what_is_over_stays_over_and_a_restore_can_be_undone(file, account, student, tutor, administrator, settings):
    ok(student.post("/webhooks", {"url": "https://hooks.example.edu/", "kinds": ["job.*"]}), 201)
    secret = JOB.value | {"env": {"KEY": {"secret": "hunter2"}}}
    cancelled, waiting = (ok(student.post("/jobs", secret), 202)["id"] for _ in range(2))
    number_events()
    unsent, *sent = Mail.objects.order_by("pk")
    assert sent
    save_backup(file)

    Mail.objects.exclude(pk=unsent.pk).delete()
    assert Delivery.objects.filter(event__subject=cancelled).update(state="delivered", due_at=None) == 1
    ok(student.post(f"/jobs/{cancelled}/cancel"))
    roll_up()
    later = ok(student.post("/jobs", JOB.value), 202)["id"]
    assert tutor.call("DELETE", f"/tokens/{Token.objects.get(user=tutor.user).pk}").status_code == 204
    ok(administrator.post(f"/accounts/{account.pk}/members", {"email": tutor.user.email}), 201)
    Mail.objects.exclude(pk=unsent.pk).delete()
    (settings.HOME / "secret_key").write_text(key := f"replaced after a leak by {new_key()}")

    done = restore(file)
    assert {str(job.pk): job.state for job in Job.objects.all()} == {cancelled: "cancelled", waiting: "accepted"}
    assert ok(student.get(f"/accounts/{account.pk}/usage"))["jobs"] == 2
    assert list(Mail.objects.all()) == [unsent]
    assert [each.event.subject for each in Delivery.objects.filter(state="pending")] == [waiting]
    refused(tutor.get("/me"), 401)
    assert str(settings.SECRET_KEY) == key
    assert decrypt_secrets(Payload.objects.get(job=waiting).secrets) == {"KEY": "hunter2"}
    assert done.later_jobs == 1
    assert [line.split()[2] for line in done.later_decisions] == ["account.member_added"]

    restore(done.replaced)
    assert Job.objects.filter(pk=later).exists()
    assert account.memberships.exists()


@pytest.mark.parametrize("gateway", ["new", "in use"])
def test_second_factors_and_webhooks_work_under_another_secret_key(file, administrator, settings, gateway):
    enrol(user=administrator.user, secret=(key := new_secret()), typed=app_code(key))
    webhook = ok(administrator.post("/webhooks", {"url": "https://hooks.example.edu/"}), 201)
    assert webhook["secret"] not in str(rows())
    save_backup(file)
    if gateway == "new":
        call_command("flush", interactive=False)
    (settings.HOME / "secret_key").unlink()
    restore(file)
    verify(user=administrator.user, typed=app_code(key, 1))
    assert decrypt(Webhook.objects.get().secret) == webhook["secret"]


def test_a_job_is_found_by_the_labels_that_it_shows(file, job, student):
    ok(student.post(f"{job}/labels", {"labels": {"run": "old"}}))
    save_backup(file)
    ok(student.post(f"{job}/labels", {"labels": {"run": "new"}}))
    restore(file)
    assert [each["labels"] for each in ok(student.get("/jobs?label=run=old"))["results"]] == [{"run": "old"}]


def test_following_ends_for_a_job_that_a_restore_takes_away(file, account, student):
    save_backup(file)
    job = Job.objects.get(pk=ok(student.post("/jobs", JOB.value), 202)["id"])
    restore(file)
    with closing(follow.follow(job, LogFile("stdout", None, student.user), 0)) as chunks:
        eventually(lambda: next(chunks, None) is None)


def test_bad_files_and_a_failure_halfway_change_nothing(file, job, settings, monkeypatch):
    save_backup(file)
    good, before, key = file.read_bytes(), rows(), str(settings.SECRET_KEY)
    with pytest.raises(BackupError, match="there already"):
        save_backup(file)
    middle, foreign = len(good) // 2, file.with_name("foreign.zip")
    with zipfile.ZipFile(foreign, "w") as archive:
        archive.writestr("thesis.tex", "")
    future = "INSERT INTO django_migrations (app, name, applied) VALUES ('jobs', '0999_future', '2099-01-01')"
    for data, words in [
        (b"", "cut short"),
        (good[:middle], "cut short"),
        (good[:middle] + b"overwritten here" + good[middle + 16 :], "damaged"),
        (foreign.read_bytes(), "not a backup of jobgate"),
        (changed(file, secret_keys=[]), "not a backup of jobgate"),
        (changed(file, format=2, version="9.0"), r"newer jobgate \(9.0\)"),
        (changed(file, sql=future), "newer jobgate"),
        (changed(file, sql="DROP TABLE jobs_job"), "no database of jobgate"),
        (changed(file, sql="DELETE FROM accounts_user"), "damaged"),
    ]:
        foreign.write_bytes(data)
        with pytest.raises(BackupError, match=words):
            restore(foreign)

    monkeypatch.setattr("gateway.backups.restore._doubt", lambda known: 1 / 0)  # by now all rows are replaced
    with pytest.raises(ZeroDivisionError):
        restore(file)
    assert (rows(), str(settings.SECRET_KEY)) == (before, key)


def test_a_backup_of_an_older_version_is_migrated(file, job):
    save_backup(file)
    older = "DELETE FROM django_migrations WHERE app = 'sessions'; DROP TABLE django_session"
    file.write_bytes(changed(file, sql=older))
    User.objects.update(is_active=False)
    restore(file)
    assert not User.objects.filter(is_active=False).exists()


def test_both_work_while_requests_write(file, account, student):
    stop, accepted = threading.Event(), []

    def keep_sending():
        with closing(connection):
            while not stop.wait(0.02):
                response = student.post("/jobs", JOB.value | {"labels": {"a": "b"}})
                accepted.append(ok(response, 202)["id"])

    def after_more_jobs():
        count = len(accepted)
        eventually(lambda: len(accepted) > count + 2 or (sender.done() and sender.result()), every=0.02)

    with ThreadPoolExecutor(1) as threads:
        sender = threads.submit(keep_sending)
        try:
            after_more_jobs()
            earlier = set(accepted)
            save_backup(file)
            after_more_jobs()
            done = restore(file)
            after_more_jobs()
        finally:
            stop.set()
        sender.result()
    now = {str(pk) for pk in Job.objects.values_list("pk", flat=True)}
    assert earlier | {accepted[-1]} <= now
    assert (
        len(now)
        == Payload.objects.count()
        == Label.objects.count()
        == Event.objects.filter(kind="job.accepted").count()
    )
    restore(done.replaced)
    assert now | {str(pk) for pk in Job.objects.values_list("pk", flat=True)} == set(accepted)
