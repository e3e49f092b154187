"""One person takes all that they can, on both databases, and another is served as usual."""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.faults.lanes import UNTIL_TOLD, Lane
from tests.faults.stack import Stack, production
from tests.support.clusters import ask
from tests.support.gateway import ROOMY
from tests.support.overload import (
    FORM,
    JSON,
    account_of,
    filled_with,
    half_sent,
    open_requests,
    paced_requests,
    token_header,
    with_status,
)
from tests.support.waiting import eventually

IDLE_SECONDS = 3  # of `web2`. `serve` has the default, so that it holds what it has taken until a test is done.
PIECE = 256 << 10
SIGN_IN = """
from django.test import Client
client = Client()
client.force_login(User.objects.get(email="greedy@example.edu"))
print(client.cookies["sessionid"].value)
"""


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def stack(request, slurm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    with production(folder) if request.param == "postgres" else Stack(folder) as stack:
        stack.site("slurm", slurm)
        stack.other = other = stack.open("serve")["slurm"]
        stack.env["JOBGATE_IDLE_SECONDS"] = str(IDLE_SECONDS)
        stack.launch("web2")
        stack.greedy = Lane(account_of(stack, "greedy", "slurm", ROOMY), "slurm", slurm, other.proxy)
        stack.token, stack.files = token_header(stack.greedy.owner), f"/api/v1/accounts/{stack.greedy.id}/files"
        stack.cookie = {"Cookie": f"{FORM['Cookie']}; sessionid={stack.python(SIGN_IN).strip()}"}
        ask(slurm, f"truncate -s 100M {stack.greedy.workspace}/large")
        lanes = (other, stack.greedy)
        for lane in lanes:
            lane.running = lane.send(f"echo started\n{UNTIL_TOLD}")
        for lane in lanes:
            lane.wait(lane.running, "running")
            lane.wait_for_log(lane.running, "started")
        stack.wait_until_ready()
        yield stack
        for lane in lanes:
            lane.let_go(lane.running)


def assert_other_is_served(stack):
    other = stack.other
    assert other.job(other.running)["state"] == "running"
    assert other.owner.read(f"/jobs/{other.running['id']}?wait=1")["state"] == "running"
    assert other.log(other.running) == "started\n"
    assert other.owner.put(f"/accounts/{other.id}/files/note", content=b"text").is_success
    assert other.owner.get(f"/accounts/{other.id}/files/note").content == b"text"
    with other.owner.stream("GET", f"/jobs/{other.running['id']}/logs?follow=true") as followed:
        assert next(followed.iter_lines()) == "started"
    other.control(other.send(f"# {'long ' * 50_000}", hold=True), "cancel")


def total_of(stack, part, field):
    """Sum a field of /proc/PID/status over the part's processes."""
    pids, total = [stack.parts[part].pid], 0
    for pid in pids:
        total += int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        pids += Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return total


def test_half_sent_bodies_hold_no_database_connection(stack):
    kinds = [
        (70, "POST", "/api/v1/jobs", JSON | stack.token),  # more than SQLite's 64 connections
        (16, "POST", "/tokens", FORM | stack.cookie),
        (16, "POST", "/sign-in", FORM),
        (16, "PUT", f"{stack.files}/half", stack.token),
    ]
    with ExitStack() as held:
        requests = [each for count, *kind in kinds for each in held.enter_context(half_sent(count, stack.port, *kind))]
        assert_other_is_served(stack)
        assert with_status(requests, None) == requests


@pytest.mark.parametrize("signed_in", [False, True])
def test_half_sent_bodies_cannot_take_every_thread(stack, signed_in):
    count, path, headers = (200, "/api/v1/jobs", JSON | stack.token) if signed_in else (2520, "/sign-in", FORM)
    request = (stack.port, "POST", path, headers | {"Content-Length": 1000}, b"a=b")
    with paced_requests(stack.other.owner, count, *request) as requests:
        kept = 128 if signed_in else 32
        eventually(lambda: sum(not request.is_closed for request in requests) == kept)
        assert with_status(requests, 429)
        assert_other_is_served(stack)
        # A whole form needs no place among the slow ones, even from the same address.
        form = f"csrfmiddlewaretoken={'b' * 32}&email=nobody".encode()
        headers = FORM | {"Cookie": f"csrftoken={'b' * 32}", "Content-Length": len(form)}
        with open_requests(1, stack.port, "POST", "/sign-in", headers, form) as (whole,):
            assert eventually(lambda: whole.status) in (200, 400)
        assert len(with_status(requests, None)) == kept


def test_a_burst_of_whole_bodies_is_not_taken_for_slow_ones(stack):
    body = b'{"script": ""}'
    headers = JSON | stack.token | {"Content-Length": len(body)}
    with open_requests(300, stack.port, "POST", "/api/v1/jobs", headers, body) as requests:
        eventually(lambda: not with_status(requests, None))
        assert with_status(requests, 400) == requests


def test_a_body_that_stops_loses_its_connection(stack):
    port, archive = stack.ports.of("web2"), stack.files.replace("files", "archive")
    upload = stack.token | {"Content-Length": 2 * PIECE}
    with (
        half_sent(1, port, "POST", "/api/v1/jobs", JSON | stack.token) as (api,),
        half_sent(1, port, "POST", "/sign-in", FORM) as (form,),
        open_requests(1, port, "PUT", f"{stack.files}/cut", upload, bytes(PIECE + 1)) as (file,),
        open_requests(1, port, "PUT", archive, stack.token | {"Transfer-Encoding": "chunked"}, b"1\r\na\r\n") as (tar,),
    ):
        requests = (api, form, file, tar)
        eventually(lambda: all(request.is_closed for request in requests))
        assert [request.status for request in requests] == [408, 408, 400, 400]
    progress = stack.greedy.owner.put(stack.files[7:] + "/cut", headers={"Content-Range": f"bytes */{2 * PIECE}"})
    assert progress.json() == {"received": PIECE}


def test_a_slow_upload_and_a_slow_body_may_outlast_the_idle_limit(stack):
    def slowly(data):
        for start in range(0, len(data), PIECE // 4):
            time.sleep(IDLE_SECONDS / 10)
            yield data[start : start + PIECE // 4]

    def send(method, path, data):
        headers = JSON | {"Content-Length": str(len(data))}
        return stack.through("web2").request(method, path, content=slowly(data), headers=headers)

    data, job = os.urandom(4 * PIECE), json.dumps(stack.other.request("#" * (4 * PIECE - 1000))).encode()
    with ThreadPoolExecutor() as threads:
        upload = threads.submit(send, "PUT", f"/accounts/{stack.other.id}/files/slow", data)
        assert send("POST", "/jobs/check", job).json()["ok"]
        assert upload.result().status_code == 201
    assert (stack.other.workspace / "slow").read_bytes() == data


def test_paused_downloads_block_nobody_else_and_take_little_memory(stack):
    before = total_of(stack, "serve", "RssAnon")
    with open_requests(64, stack.port, "GET", f"{stack.files}/large", stack.token) as requests:
        eventually(lambda: not with_status(requests, None))
        assert 0 < len(with_status(requests, 200)) <= 32
        # Their share is the person's, whichever account they use.
        stack.admin.make(f"/accounts/{stack.other.id}/members", {"email": "greedy@example.edu"})
        assert stack.greedy.owner.get(f"/accounts/{stack.other.id}/files").status_code == 503
        assert_other_is_served(stack)
        assert total_of(stack, "serve", "RssAnon") - before < 250 << 10
    eventually(lambda: stack.greedy.owner.get(f"/accounts/{stack.greedy.id}/files").is_success)


def test_a_paused_download_is_ended(stack):
    port = stack.ports.of("web2")
    with ExitStack() as held:

        def takes_all_places():  # the other web process may still count those of an earlier test
            held.close()
            requests = held.enter_context(open_requests(32, port, "GET", f"{stack.files}/large", stack.token))
            eventually(lambda: not with_status(requests, None))
            return with_status(requests, 200, 0) == requests

        eventually(takes_all_places, every=2)

        def has_a_free_place():
            with open_requests(1, port, "GET", stack.files, stack.token) as (listing,):
                return eventually(lambda: listing.status) == 200

        eventually(has_a_free_place)


def test_paused_static_files_cannot_take_every_thread(stack):
    path = "/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"
    with open_requests(100, stack.port, "GET", path, {}) as requests:
        eventually(lambda: not with_status(requests, None))
        assert 0 < len(with_status(requests, 200)) <= 64
        assert_other_is_served(stack)


def test_paused_exports_cannot_take_every_database_connection(stack):
    stack.greedy.control(stack.greedy.send("#" * 1_000_000, hold=True), "cancel")
    stack.greedy.owner.make("/jobs/bulk", {"jobs": [stack.greedy.request("#" * 50_000, hold=True)] * 30})
    stack.greedy.owner.make("/jobs/cancel?state=accepted&state=submitting&state=held")
    with open_requests(70, stack.port, "GET", "/api/v1/me/export", stack.token) as requests:
        eventually(lambda: not with_status(requests, None))
        assert len(with_status(requests, 200)) == 2
        assert_other_is_served(stack)


def test_one_person_cannot_take_every_followed_log(stack):
    path = f"/api/v1/jobs/{stack.greedy.running['id']}/logs?follow=true"
    with open_requests(70, stack.port, "GET", path, stack.token) as requests:
        eventually(lambda: not with_status(requests, None))
        assert len(with_status(requests, 200)) <= 64
        assert_other_is_served(stack)


def test_one_person_cannot_take_every_wait(stack):
    job = stack.greedy.wait(stack.greedy.send(hold=True), "held")
    second_token = {"Authorization": f"Bearer {stack.greedy.owner.make('/tokens', {'name': 'second'})['token']}"}
    request = (stack.port, "GET", f"/api/v1/jobs/{job['id']}?wait=60")
    with paced_requests(stack.greedy.owner, 1030, *request, stack.token) as requests:
        refused, *_ = eventually(lambda: with_status(requests, 503))
        assert refused.json()["errors"][0]["code"] == "too_many_waiting"
        with open_requests(1, *request, second_token) as (more,):
            assert eventually(lambda: more.status) == 503
        assert_other_is_served(stack)
        stack.greedy.control(job, "cancel")


def test_costly_bodies_are_refused_in_little_memory(stack):
    port, before = stack.ports.of("web2"), total_of(stack, "web2", "VmHWM")
    unknown_fields = json.dumps(dict.fromkeys(map(str, range(200_000)), 0)).encode()
    bad_arguments = json.dumps({"jobs": [{"script": "x", "args": ["\0"] * 200}] * 1000}).encode()
    for path, headers, body, status in [
        ("/api/v1/jobs", JSON | stack.token, filled_with(b"[],"), 413),
        ("/api/v1/jobs", JSON | stack.token, filled_with(b'"ab",'), 413),
        ("/api/v1/jobs", JSON | stack.token, unknown_fields, 400),
        ("/api/v1/jobs/bulk", JSON | stack.token, bad_arguments, 400),
        ("/sign-in", FORM, filled_with(b"%41", b"a=", b""), 413),
        ("/tokens", FORM | stack.cookie, filled_with(b"%41", b"a=", b""), 413),
    ]:
        with open_requests(1, port, "POST", path, headers | {"Content-Length": len(body)}, body) as (request,):
            # A refusal that comes before the body is read can be lost when the connection is reset.
            assert eventually(lambda: request.status is not None)
            assert request.status in ((status, 0) if path == "/sign-in" else (status,))
    assert total_of(stack, "web2", "VmHWM") - before < 80 << 10
    assert_other_is_served(stack)
