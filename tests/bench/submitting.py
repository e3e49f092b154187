"""One job, a batch and a crowd, each until it is in Slurm's queue."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench.figures import Figure, timed
from tests.bench.rig import CLASSES, JOB, SBATCH, Wire
from tests.support.overload import account_of


def one_job(link, wire):
    time.sleep(random.uniform(0.1, 0.3))  # or the requests would fall in step with the worker's sweep
    began = time.perf_counter()
    assert wire.ask("/jobs?wait=60", link.job)["scheduler_job_id"]
    return time.perf_counter() - began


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


def by_eight_clients(submit):
    with ThreadPoolExecutor(8) as clients:
        return timed(lambda: list(clients.map(submit, [SBATCH] * 200)))


def compare(rig, work, ours, baselines, repeats=1):
    """Each baseline has its name, the most that the ratio may be, and its measurement."""
    figures = [Figure(f"{work}, against {name}", [], [], limit) for name, limit, _ in baselines]
    for _ in range(rig.rounds * repeats):
        seconds = ours()
        for figure, (_, _, theirs) in zip(figures, baselines, strict=True):
            time.sleep(0.1)  # the gateway is storing its last events
            figure.ours.append(seconds)
            figure.theirs.append(theirs())
        if repeats == 1:
            rig.clear()
    yield from figures


def bare(rig, count):
    return lambda: rig.seconds_on_login_node(f"for _ in {{1..{count}}}; do {SBATCH} || exit; done")


def near(rig):
    link, wire, rest = rig.near, Wire(rig.near.account), rig.slurmrestd
    one_job(link, wire)  # logs in
    baselines = [("bare sbatch", 5, bare(rig, 1)), ("slurmrestd", None, lambda: timed(rest.submit))]
    baselines.append(("ssh", 0.33, lambda: timed(link.ssh, SBATCH)))
    yield from compare(rig, "One job", lambda: one_job(link, wire), baselines, repeats=7)
    baselines = [("the bare loop", 1.5, bare(rig, 200)), ("slurmrestd", None, lambda: by_eight_clients(rest.submit))]
    baselines.append(("ssh", 0.2, lambda: by_eight_clients(link.ssh)))
    yield from compare(rig, "200 jobs from 8 clients", lambda: crowd(link), baselines)
    yield from in_bulk(rig, link, "")


def far(rig):
    link, wire = rig.far, Wire(rig.far.account)
    one_job(link, wire)
    baselines = [("ssh", 0.33, lambda: timed(link.ssh, SBATCH))]
    yield from compare(rig, "One job, 20 ms away", lambda: one_job(link, wire), baselines, repeats=7)
    baselines = [("the bare loop", None, bare(rig, 200))]
    yield from compare(rig, "200 jobs from 8 clients, 20 ms away", lambda: crowd(link), baselines)
    yield from in_bulk(rig, link, ", 20 ms away")


def in_bulk(rig, link, suffix):
    baselines = [("the bare loop", 1.25, bare(rig, 1000))]
    return compare(rig, f"1,000 jobs by `/jobs/bulk`{suffix}", lambda: batch(link, Wire(link.account)), baselines)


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
