"""Another user's read and submit while one person takes all that they can, against their usual time.

A scenario is a context manager that takes the rig and the first person's account, and yields while the load is on.
"""

import http.client
import os
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.bench.figures import Figure, timed
from tests.bench.rig import CLASSES, JOB, Wire
from tests.support.clusters import ask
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

CHAIN = 20_000
SAMPLES = 10  # of each kind, in a round
PAUSE_SECONDS = 0.03  # so that the samples are spread over the load, and the worker is done with the last submit


def settle(requests, held):
    """Wait until the gateway has refused all but those that it holds."""
    eventually(lambda: len(with_status(requests, None)) <= held)


@contextmanager
def half_sent_bodies(rig, account):
    with half_sent(300, rig.gateway.port, "POST", "/api/v1/jobs", JSON | token_header(account.owner)) as requests:
        settle(requests, held=128)
        yield


@contextmanager
def half_sent_forms(rig, account):
    with half_sent(2520, rig.gateway.port, "POST", "/sign-in", FORM) as requests:
        settle(requests, held=32)
        yield


@contextmanager
def paused_downloads(rig, account):
    ask(rig.cluster, f"truncate -s 1G {account.workspace}/large")
    path = f"/api/v1/accounts/{account.id}/files/large"
    with open_requests(64, rig.gateway.port, "GET", path, token_header(account.owner)) as requests:
        eventually(lambda: not with_status(requests, None))
        assert with_status(requests, 200)
        yield


@contextmanager
def costly_json(rig, account):
    """One client sends the body again as soon as it is refused."""
    body, done = filled_with(b"[],"), threading.Event()

    def keep_sending():
        connection = http.client.HTTPConnection("127.0.0.1", rig.gateway.port, timeout=120)
        for _ in range(10_000):
            connection.request("POST", "/api/v1/jobs", body, JSON | token_header(account.owner))
            with connection.getresponse() as reply:
                assert 400 <= reply.status < 500, reply.read()
                reply.read()
            if done.is_set():
                return connection.close()
        raise AssertionError("The load ended before the measurement did.")

    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(keep_sending)
        try:
            yield
        finally:
            done.set()
        sending.result()


@contextmanager
def waiting_clients(rig, account):
    job = account.wait(Wire(account).ask("/jobs", JOB), "queued")
    path = f"/api/v1/jobs/{job['id']}?wait=60"
    with paced_requests(account.owner, 2100, rig.gateway.port, "GET", path, token_header(account.owner)) as requests:
        settle(requests, held=1024)
        yield
        account.control(job, "cancel")
        eventually(lambda: not with_status(requests, None))


def send_chain(account):
    """Send CHAIN jobs of which each waits for the one before. The first waits in the scheduler."""
    last = account.owner.make("/jobs", JOB | {"account": account.id})["id"]
    for left in range(CHAIN - 1, 0, -1000):
        needs = [last, *range(min(left, 1000) - 1)]
        jobs = [JOB | {"account": account.id, "depends_on": [each]} for each in needs]
        last = account.owner.make("/jobs/bulk", {"jobs": jobs})["results"][-1]["id"]
    account.wait({"id": last}, "accepted", reason="dependency")


@contextmanager
def waiting_chain(rig, account):
    send_chain(account)
    yield


@contextmanager
def cancelled_chain(rig, account):
    """Cancel the jobs of `waiting_chain`."""
    with ThreadPoolExecutor(1) as thread:
        cancelling = thread.submit(account.owner.make, f"/jobs/cancel?account={account.id}", timeout=300)
        yield
        assert not cancelling.done(), "The load ended before the measurement did."
        assert sum(cancelling.result().values()) == CHAIN


SCENARIOS = {
    "300 half-sent API bodies": half_sent_bodies,
    "2,520 half-sent sign-in forms": half_sent_forms,
    "64 paused downloads": paused_downloads,
    "8 MiB of `[[],[],…]`, again and again": costly_json,
    "2,100 requests with `?wait=`": waiting_clients,
    "20,000 chained jobs, waiting": waiting_chain,
    "20,000 chained jobs, being cancelled": cancelled_chain,
}


def read_and_submit(rig, job):
    """Return the times of the other user's reads and submits. Any error, such as a 503, ends the benchmark."""
    wire, reads, submits = Wire(rig.near.account), [], []
    for _ in range(SAMPLES * rig.rounds):
        time.sleep(PAUSE_SECONDS)
        reads.append(timed(wire.ask, f"/jobs/{job['id']}"))
        submits.append(timed(wire.ask, "/jobs", rig.near.job))
    return reads, submits


def fairness(rig):
    account = account_of(rig.gateway, "greedy", "near", CLASSES)
    job = rig.near.account.wait(Wire(rig.near.account).ask("/jobs", rig.near.job), "queued")
    for name, scenario in SCENARIOS.items():
        if not re.search(os.environ.get("BENCH_ONLY", ""), name):
            continue
        if scenario is not cancelled_chain:
            usual = read_and_submit(rig, job)
        with scenario(rig, account):
            under_load = read_and_submit(rig, job)
        for work, ours, theirs in zip(("read", "submit"), under_load, usual, strict=True):
            yield Figure(f"{name}: another's {work}", ours, theirs, 2)
        time.sleep(1)  # the gateway is closing what the scenario left
    rig.clear()
