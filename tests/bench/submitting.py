"""One job, a batch and a crowd, each until it is in Slurm's queue."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench.figures import Figure, timed
from tests.bench.rig import CLASSES, JOB, SBATCH, Wire
from tests.support.clusters import ask
from tests.support.overload import account_of


def one_job(link, wire):
    time.sleep(random.uniform(0.1, 0.3))  # or the requests would fall in step with the worker's sweep
    began, job = time.time(), wire.ask("/jobs", link.job)
    time.sleep(0.3)  # asking at once would slow what is timed
    return link.moment_of("queued", job) - began


def batch(link, wire):
    began, jobs = time.time(), wire.ask("/jobs/bulk", {"jobs": [link.job] * 1000})["results"]
    return link.moment_of("queued", jobs[-1]) - began


def crowd(link):
    def client(wire):
        return [wire.ask("/jobs", link.job) for _ in range(25)][-1]

    began = time.time()
    with ThreadPoolExecutor(8) as clients:
        last = list(clients.map(client, [Wire(link.account) for _ in range(8)]))
    return max(link.moment_of("queued", job) for job in last) - began


def crowd_by_ssh(link):
    with ThreadPoolExecutor(8) as clients:
        list(clients.map(link.ssh, [SBATCH] * 200))


def compare(rig, link, suffix):
    wire, loop = Wire(link.account), f"for _ in {{1..1000}}; do {SBATCH} || exit; done"
    one_job(link, wire)  # logs in
    rows = [
        ("One job", 0.33, 7, lambda: one_job(link, wire), lambda: link.ssh(SBATCH)),
        (
            "1,000 jobs by `/jobs/bulk`",
            1.25,
            1,
            lambda: batch(link, Wire(link.account)),
            lambda: ask(rig.cluster, loop),
        ),
        ("200 jobs from 8 clients", 0.2, 1, lambda: crowd(link), lambda: crowd_by_ssh(link)),
    ]
    for work, limit, repeats, ours, theirs in rows:
        figure = Figure(work + suffix, [], [], limit)
        for _ in range(rig.rounds):
            for _ in range(repeats):
                figure.ours.append(ours())
                figure.theirs.append(timed(theirs))
            if repeats == 1:
                rig.clear()
        yield figure


def near(rig):
    yield from compare(rig, rig.near, "")


def far(rig):
    yield from compare(rig, rig.far, ", 20 ms away")


def backlog(rig):
    """Without a pool both share one service account, which is the harder case."""
    link, hog = rig.near, account_of(rig.gateway, "other", "near", CLASSES)
    alone = [one_job(link, Wire(link.account)) for _ in range(10)]
    for _ in range(10):
        last = Wire(hog).ask("/jobs/bulk", {"jobs": [JOB] * 1000})["results"][-1]
    behind = [one_job(link, Wire(link.account)) for _ in range(10)]
    assert hog.job(last)["state"] == "accepted"
    yield Figure("One job behind another's 10,000", behind, alone, 2, by="difference")
    hog.owner.make("/jobs/cancel?state=accepted")
    rig.clear()
