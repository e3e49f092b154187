"""Every fault, mixed by a seed, over a stream of jobs on both schedulers. `docs/faults.md` has the long form.

Each round's faults strike while a batch stands at a step of submitting, and more jobs come while they last.
"""

import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime

import httpx
import pytest

from tests.faults.clusters import KINDS, submissions
from tests.faults.lanes import CLEAN
from tests.faults.mishaps import MISHAPS
from tests.faults.proxy import Proxy
from tests.faults.stack import production
from tests.support.waiting import eventually

IS_LONG = os.environ.get("SOAK") == "long"
SEED = int(os.environ.get("SOAK_SEED", "1"))
ONLY = os.environ.get("SOAK_ONLY")  # the name of a fault, to try it alone
JOBS = 1000 if IS_LONG else 36
RESUME_SECONDS = 30


@dataclass
class Round:
    mishaps: list[str]
    step: str
    seconds: float


def plan(dice):
    """The long form has each fault alone and then in pairs. The short one has each once, several at a time."""
    assert ONLY in (None, *MISHAPS)
    groups = []
    for size in (1, 2) if IS_LONG else (6,):
        names = [ONLY] if ONLY else dice.sample(list(MISHAPS), len(MISHAPS))
        groups += [names[start : start + size] for start in range(0, len(names), size)]
    steps = ["folder", "mark", "marked", "submit", "submitted"]
    seconds = (3, 25) if IS_LONG else (1, 3)
    return [Round([m for m in MISHAPS if m in group], dice.choice(steps), dice.uniform(*seconds)) for group in groups]


@pytest.fixture
def stack(clusters, tmp_path):
    with production(tmp_path) as stack:
        stack.first_hosts = []
        for kind in KINDS:
            second = stack.site(kind, clusters[kind], hosts=["127.0.0.2", "127.0.0.1"])
            stack.first_hosts.append(stack.proxies.enter_context(Proxy(second.port, clusters[kind].port, "127.0.0.2")))
        stack.lanes = list(stack.open("web", "worker", "beat", *["worker2"] * IS_LONG).values())
        yield stack


def insist(person, method, path, **request):
    """Do as a client should: send it again until the gateway answers."""

    def answer():
        try:
            reply = person.request(method, path, **request)
        except httpx.TransportError:
            return None
        assert reply.status_code in (200, 202, 409, 503), reply.text
        return reply.status_code != 503 and reply.json()

    return eventually(answer, 180, every=0.5)


class Client:
    """Sends jobs with an Idempotency-Key, and cancels one in twenty."""

    def __init__(self, lanes, dice):
        self.lanes, self.dice = lanes, dice
        self.sent, self.cancelled = {lane: [] for lane in lanes}, []
        self.count = 0

    def wishes(self, number):
        for _ in range(number):
            self.count += 1
            lane = self.lanes[self.count % len(self.lanes)]
            request = lane.request(f"sleep {self.dice.choice([0, 0, 1, 3])}", self.dice.choice([0, 0, 0, 1, 99, 100]))
            yield lane, request, f"job {self.count}", self.dice.random() < 0.05

    def send(self, wishes, seconds=0):
        for lane, request, key, cancel in wishes:
            job = insist(lane.owner, "POST", "/jobs", json=request, headers={"Idempotency-Key": key})
            self.sent[lane].append(job)
            time.sleep(seconds / len(wishes))
            if cancel:
                self.cancelled.append(job)
                insist(lane.owner, "POST", f"/jobs/{job['id']}/cancel")


def has_resumed(lane, since):
    """No job is left in the gateway, and those on the cluster have been polled."""
    if insist(lane.owner, "GET", "/jobs?state=accepted&state=submitting&limit=1")["results"]:
        return False
    on_cluster = insist(lane.owner, "GET", f"/jobs?state=queued&state=running&account={lane.id}&limit=1")["results"]
    polled_at = insist(lane.owner, "GET", f"/sites/{lane.site}")["polled_at"]
    return not on_cluster or (polled_at and since < datetime.fromisoformat(polled_at) < datetime.now(UTC))


def play(stack, client, round, jobs):
    """Return the seconds from the faults' end until all work has resumed."""
    before, during = list(client.wishes(jobs // 2)), list(client.wishes(jobs - jobs // 2))
    with ThreadPoolExecutor(1) as thread:
        with ExitStack() as mishaps:
            with ExitStack() as holding:
                gates = [holding.enter_context(lane.gate(round.step)) for lane in stack.lanes]
                client.send([(*wish, False) for *wish, _ in before[:2]])
                for gate in gates:
                    gate.wait()
                client.send(before[2:])
                for name in round.mishaps:
                    mishaps.enter_context(MISHAPS[name](stack))
            sending = thread.submit(client.send, during, round.seconds / 2)
            time.sleep(round.seconds)
        ended = datetime.now(UTC)
        sending.result()
    eventually(lambda: all(has_resumed(lane, ended) for lane in stack.lanes), 150, every=0.5)
    return (datetime.now(UTC) - ended).total_seconds()


@pytest.mark.timeout(3600 if IS_LONG else 300)
def test_no_job_is_lost_run_twice_or_misreported(stack):
    dice = random.Random(SEED)
    client, rounds, waits = Client(stack.lanes, dice), plan(dice), []
    for number, round in enumerate(rounds):
        waits.append(play(stack, client, round, len(range(number, JOBS, len(rounds)))))
        print(f"{' + '.join(round.mishaps)}, at {round.step}, {round.seconds:.0f} s: resumed in {waits[-1]:.1f} s")

    findings = [lane.audit(*jobs, cancelled=client.cancelled) for lane, jobs in client.sent.items()]
    jobs = [(lane, job) for lane, jobs in client.sent.items() for job in jobs]
    print(f"Seed {SEED}, {len(jobs)} jobs:", dict(Counter(lane.job(job)["state"] for lane, job in jobs)))
    print({kind: sum(len(found[kind]) for found in findings) for kind in CLEAN})
    print("Submitted more than once:", sum(len(submissions(lane.cluster, job)) > 1 for lane, job in jobs))
    print(f"Longest wait for work to resume: {max(waits):.1f} s")
    assert findings == [CLEAN] * len(KINDS)
    assert len({job["id"] for _, job in jobs}) == JOBS
    for lane, sent in client.sent.items():
        assert set(lane.runs()) <= {job["id"] for job in sent}  # a repeated request made no second job
    assert not IS_LONG or max(waits) <= RESUME_SECONDS
