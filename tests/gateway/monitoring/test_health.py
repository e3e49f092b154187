"""What /readyz and /metrics say. /readyz asks the database from a thread, which sees only what is committed."""

import subprocess
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from gateway.monitoring.metrics import Gateway as Metrics
from jobs.models import Sweep
from tests.support.people import ok, refused
from worker.heartbeat import record_sweep

FILL_THE_DISK = """
import contextlib, json, os
from gateway.cli.database import prepare
prepare()
from django.test import Client
from accounts.users.users import add_user
from accounts.users.tokens import TokenSpec, add_token

token = add_token(user=add_user(email="someone@example.edu"), spec=TokenSpec(name="tests"))[1]
client = Client(headers={"authorization": f"Bearer {token}", "host": "localhost"})

def ask():
    reply = client.post("/api/v1/tokens", {"name": "more"}, "application/json")
    codes = [error["code"] for error in reply.json().get("errors", [])]
    print(reply.status_code, *codes, client.get("/readyz").json()["data_folder"])

with open(os.environ["JOBGATE_HOME"] + "/ballast", "wb", buffering=0) as ballast, contextlib.suppress(OSError):
    while ballast.write(bytes(1 << 20)):
        pass
ask()
os.remove(ballast.name)
ask()
"""


def failing(client):
    reply = client.get("/readyz")
    checks = {name for name, holds in reply.json().items() if holds is False} - {"ok"}
    assert reply.status_code == (503 if checks else 200)
    return checks


def metric(name):
    return next(gauge for gauge in Metrics().collect() if gauge.name == name).samples[0].value


def test_ready_only_while_a_worker_sweeps(transactional_db, client):
    assert ok(client.get("/healthz")) == {"ok": True}
    assert failing(client) == {"worker"}
    record_sweep()
    assert failing(client) == set()


def test_a_sweep_from_before_the_clock_was_set_back_is_no_sign_of_a_worker(transactional_db, client):
    record_sweep()
    Sweep.objects.update(at=timezone.now() + timedelta(hours=1))
    assert failing(client) == {"worker"}
    assert metric("jobgate_sweep_age_seconds") > 3000


def test_a_load_balancer_asks_only_for_what_a_request_needs(transactional_db, client):
    assert ok(client.get("/readyz?only=database")) == {"ok": True, "database": True}
    assert ok(client.get("/readyz?only=broker,worker"), 503).items() >= {"broker": True, "worker": False}.items()
    refused(client.get("/readyz?only=databse"), 400)


def test_a_worker_with_another_secret_key_is_noticed_until_it_is_gone(transactional_db, client):
    record_sweep()
    other = Sweep.objects.create(at=timezone.now(), key_digest="another")
    assert (failing(client), metric("jobgate_secret_keys_match")) == ({"secret_key"}, 0)
    Sweep.objects.filter(pk=other.pk).update(at=timezone.now() - timedelta(minutes=1))
    assert (failing(client), metric("jobgate_secret_keys_match")) == (set(), 1)


def test_a_rotated_key_is_no_mismatch_once_the_worker_has_it(transactional_db, client, settings):
    record_sweep()
    settings.SECRET_KEY = "rotated"
    assert failing(client) == {"secret_key"}
    record_sweep()
    assert failing(client) == set()


def test_a_full_data_folder_is_reported_as_that(tmp_path):
    on_a_small_disk = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"', tmp_path]
    if subprocess.run([*on_a_small_disk, "true"], check=False).returncode:
        pytest.skip("This machine allows no mount namespace.")
    command = [*on_a_small_disk, "env", "-i", f"JOBGATE_HOME={tmp_path}", sys.executable, "-P", "-c", FILL_THE_DISK]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == ["503 data_folder_full False", "201 True"], done.stderr
