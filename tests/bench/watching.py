"""Reading and waiting for jobs' states, and the poll behind them."""

import json
import random
import resource
import selectors
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.bench.figures import Figure, timed
from tests.bench.rig import POLL_SECONDS, Wire
from tests.support.clusters import ask
from tests.support.waiting import eventually

ONE_POLL = """
import json, time
from django.db.backends.utils import CursorWrapper
from jobs.tracking.poll import poll_now
from sites import connections
site, queries, execute = Site.objects.get(name="near"), [], CursorWrapper._execute_with_wrappers
connections.run(site, site.user, {})
CursorWrapper._execute_with_wrappers = lambda *args, **more: queries.append(1) or execute(*args, **more)
began = time.perf_counter()
poll_now(site)
print(json.dumps([time.perf_counter() - began, len(queries)]))
"""


@contextmanager
def commands_counted(cluster):
    """The sandbox's scheduler commands are scripts, each of which here notes its start."""
    log, scripts = cluster.home / "commands", {file: file.read_text() for file in (cluster.folder / "bin").glob("s*")}
    ask(cluster, f": >{log}")
    for file, text in scripts.items():
        file.write_text(text.replace("\n", f"\necho {file.name} >>{log}\n", 1))
    try:
        yield lambda: len(log.read_text().split())
    finally:
        for file, text in scripts.items():
            file.write_text(text)


def queued(link, count):
    jobs = []
    while len(jobs) < count:
        jobs += Wire(link.account).ask("/jobs/bulk", {"jobs": [link.job] * min(1000, count - len(jobs))})["results"]
    link.moment_of("queued", jobs[-1])
    return jobs


def reads_a_second(account, job, clients):
    def read(wire):
        for _ in range(300):
            wire.ask(f"/jobs/{job['id']}")

    with ThreadPoolExecutor(clients) as threads:
        return 300 * clients / timed(lambda: list(threads.map(read, [Wire(account) for _ in range(clients)])))


def fifty_clients(rig):
    """Any reply but a success ends the benchmark."""

    def work(wire):
        jobs = [wire.ask("/jobs", rig.near.job) for _ in range(10)]
        return [wire.ask(f"/jobs/{job['id']}") for job in jobs * 4]

    with ThreadPoolExecutor(50) as threads:
        seconds = timed(lambda: list(threads.map(work, [Wire(rig.near.account) for _ in range(50)])))
    yield Figure("500 submits and 2,000 status reads from 50 clients, none of which failed", [seconds], None, None)
    eventually(lambda: not rig.near.account.owner.read("/jobs?state=accepted&state=submitting")["results"], every=1)
    rig.clear()


def listing(rig):
    link, wire = rig.near, Wire(rig.near.account)
    folder, path = link.account.workspace / "listed", f"/accounts/{link.account.id}/files?path=listed"
    ask(rig.cluster, f"mkdir -p {folder} && touch {folder}/file{{1..20}}")
    figure = Figure("Listing a folder of 20 files, against `ls -l` over a kept connection", [], [], 2)
    assert len(wire.ask(path)["results"]) == 20
    with link.kept_ssh() as ssh:
        for _ in range(7 * rig.rounds):
            figure.ours.append(timed(wire.ask, path))
            figure.theirs.append(timed(ssh, f"ls -l {folder}"))
    yield figure


def status(rig):
    link, wire = rig.near, Wire(rig.near.account)
    job = link.account.job(*queued(link, 1))
    figure = Figure("A status read", [], [], 0.04)
    for _ in range(7 * rig.rounds):
        figure.theirs.append(timed(link.ssh, f"squeue -j {job['scheduler_job_id']}"))
        figure.ours.append(timed(wire.ask, f"/jobs/{job['id']}"))
    yield figure
    rest = [timed(rig.slurmrestd.ask, f"/job/{job['scheduler_job_id']}") for _ in range(7 * rig.rounds)]
    yield Figure("A status read, against slurmrestd", figure.ours, rest, None)
    rates = [reads_a_second(link.account, job, 4) for _ in range(rig.rounds)]
    yield Figure("Status reads from 4 clients", rates, None, 300, unit="a second", is_floor=True)
    rig.clear()  # or a poll would be counted
    with commands_counted(rig.cluster) as count:
        for _ in range(500):
            wire.ask(f"/jobs/{job['id']}")
        yield Figure("Scheduler commands for 500 status reads", [count()], None, 0, unit="")


def crowd(rig):
    link = rig.near
    jobs = queued(link, 1000)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    def commands_while(watched):
        """Each client waits for a change again and again, over two polls."""
        with commands_counted(rig.cluster) as count, selectors.DefaultSelector() as clients:

            def wait_for(job, wire):
                wire.http.request("GET", f"/api/v1/jobs/{job['id']}?wait=20", headers=wire.headers)

            for job in watched:
                wait_for(job, wire := Wire(link.account))
                clients.register(wire.http.sock, selectors.EVENT_READ, (job, wire))
            before = count()
            rig.poll_now()
            while count() == before:  # so that both counts start at a poll
                time.sleep(0.05)
            before, end = count(), time.monotonic() + 2.1 * POLL_SECONDS
            while (left := end - time.monotonic()) > 0:
                for key, _ in clients.select(left):
                    assert (reply := json.load(key.data[1].http.getresponse())).get("state") == "queued", reply
                    wait_for(*key.data)
            for key in clients.get_map().values():
                key.data[1].http.close()
            return count() - before

    one, all_of_them = commands_while(jobs[:1]), commands_while(jobs)
    yield Figure("Scheduler commands while 1,000 clients watch", [all_of_them], [one], 1, unit="")
    rig.clear()


def news(rig):
    link, wire, starts, ends = rig.near, Wire(rig.near.account), [], []
    with rig.jobs_starting():
        for _ in range(5 * rig.rounds):
            job = wire.ask("/jobs", link.job | {"script": f"date +%s.%N; sleep {random.uniform(2, 3)}; date +%s.%N"})
            known = {}
            while not job["ended_at"]:
                job = wire.ask(f"/jobs/{job['id']}?wait=60&state={job['state']}")
                known[job["state"]] = time.time()
            started, ended = map(float, link.account.log(job).split())
            starts.append(known.get("running", known["completed"]) - started)
            ends.append(known["completed"] - ended)
    for event, delays in (("start", starts), ("end", ends)):
        yield Figure(f"From a job's {event} until its client knows, at worst", [max(delays)], None, 2)


def poll(rig):
    """The poll runs in a process of its own, with the worker's polls put off for good. So this part comes late."""
    link, gateway = rig.near, rig.gateway
    gateway.python("Site.objects.update(next_poll_at='2999-01-01T00:00Z')")
    queued(link, 10_000)
    ids = ask(rig.cluster, "squeue -h -o %i").split()
    gateway.python(ONE_POLL)  # notes why each job waits

    def poll_after(count):
        """Half of the jobs end, and half are held."""
        ended, held = ([ids.pop() for _ in range(count // 2)] for _ in range(2))
        ask(rig.cluster, f"scancel {' '.join(ended)} && scontrol uhold {','.join(held)}")
        return json.loads(gateway.python(ONE_POLL))

    figure, queries = Figure("One poll of 10,000 jobs, 100 changed", [], [], 2), []
    for _ in range(rig.rounds):
        seconds, count = poll_after(100)
        figure.ours.append(seconds)
        figure.theirs.append(timed(link.ssh, "squeue"))
        queries.append(count)
    assert len(link.account.owner.read("/jobs?state=held&limit=1000")["results"]) == 50 * rig.rounds
    yield figure
    yield Figure("Its queries, against those for 2 changed", queries, [poll_after(2)[1]], 1, unit="")
