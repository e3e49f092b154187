"""Reading at 1,000,000 jobs, against the same at 10,000. Two gateways of its own are asked in turn.

It prints the worst of each group, and with BENCH_ALL_ROWS=1 every request. BENCH_JOBS sets the larger size.
"""

import http.client
import json
import os
import statistics
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from tests.bench.figures import Figure
from tests.bench.rig import JOB, Rig
from tests.support.waiting import eventually

SIZES = (int(os.environ.get("BENCH_JOBS", "1000000")), 10_000)
SHOW_ALL = bool(os.environ.get("BENCH_ALL_ROWS"))
JOBS, ADMIN_JOBS, LOG = "/api/v1/jobs", "/admin/jobs/job/", "/admin/accounts/event/"
SPRING = f"{datetime.now(UTC) - timedelta(days=250):%F}T00:00Z"


def each(roles, path, *queries):
    return [(role, path + query) for role in roles.split() for query in queries or [""]]


GROUPS = {
    "Job lists": each("heavy light member site-admin admin", JOBS, "", "#next", f"?created_before={SPRING}"),
    "Job filters": [
        *each("heavy member site-admin admin", JOBS, "?state=completed", f"?created_after={SPRING}"),
        *each("heavy admin", JOBS, "?state=failed", "?site=north", "?name=train", "?label=stage", "?label=sweep=pilot"),
        *each("heavy admin", JOBS, "?account={heavy_account}", "?owner=heavy@example.edu", "?id={job}", "?name=pilot"),
        *each("light admin", JOBS, "?account={light_account}", "?batch={batch}", "?label=stage=search"),
        *each("admin", JOBS, "?state=lost", "?state=running&state=queued", "?owner=light@example.edu", "?site=south"),
        *each("heavy", JOBS, "?state=lost&limit=5", "?state=running&state=queued&limit=5"),
    ],
    "Events": [
        *each("heavy light site-admin admin", "/api/v1/events", "", "?after={middle_event}"),
        *each("heavy admin", "/api/v1/events?", "subject={job}", "kind=job.failed", "kind=account.active"),
    ],
    "Accounts, usage and budget": [
        *each("member admin", "/api/v1/accounts"),
        *each("admin", "/api/v1/accounts/", "{heavy_account}/usage", "{light_account}/usage"),
        *each("heavy", f"{JOBS}/check"),
        *each("admin", "/metrics"),
    ],
    "The portal": [
        *each("heavy light member admin", "/", "", "jobs"),
        *each("heavy", "/jobs?", "before={middle_job}", "state=failed", "label=stage", "name=rai"),
        *each("heavy", "/accounts/{heavy_account}"),
        *each("tutor", "/students"),
    ],
    "The demand report": [
        *each("admin", "/report", "", "?period=30", "?period=365", "?period=all", ".csv", ".csv?period=all"),
        *each("site-admin", "/report"),
    ],
    "Who used what": [
        *each("admin tutor", "/api/v1/usage?", f"from={SPRING[:10]}&by=institute,tutor,account,user,site,month", ""),
        *each("admin heavy", "/usage", "", ".csv?by=user"),
    ],
    "The admin": [
        *each("site-admin admin", "", "/admin/", ADMIN_JOBS, LOG),
        *each("admin", ADMIN_JOBS, "?p=20", "?state__exact=failed", "?state__exact=lost", "?site__id__exact={site}"),
        *each("admin", f"{ADMIN_JOBS}?q=", "{job}", "{heavy_account}", "heavy@", "light@", "rai"),
        *each("admin", LOG, "?topic=job", "?topic=account", "?q={job}", "?q=job.lost"),
        *each("admin", f"{LOG}?q=", "light@example.edu", "heavy@example.edu"),
        *each("admin", "/admin/", "jobs/job/{job}/change/", "clusters/site/{site}/change/"),
        *each("admin", "/admin/accounts/", "account/{heavy_account}/change/", "accountrequest/{request}/change/"),
        *each("admin", "/admin/accounts/user/{user}/change/"),
    ],
    "Rare search terms": [("heavy", "/jobs?name=ilo"), *each("admin", f"{ADMIN_JOBS}?q=", "ilo", "10000500")],
}
ROUNDS_OF_THE_WORKER = """
import json, time
from worker.due_work import EVERY_FEW_SECONDS, EVERY_SWEEP, always
def timed(table):
    began = time.perf_counter()
    for work in table:
        list(work.query())
        if work.query is always:
            work.service()
    return time.perf_counter() - began
print(json.dumps([[timed(table) for _ in range(11)][1:] for table in (EVERY_SWEEP, EVERY_FEW_SECONDS)]))
"""


class Campus:
    def __init__(self, gateway, size):
        self.gateway, root = gateway, str(Path(__file__).parents[2])
        code = f"import sys; sys.path.append({root!r}); from tests.bench.campus import seed"
        made = json.loads(gateway.python(f"{code}; seed({size}, {gateway.ports.of('nowhere')})"))
        self.ids, self.headers = made["ids"], made["headers"]
        behind = "print(Job.objects.filter(Q(is_rolled_up=False) | Q(usage_batch=0), ended_at__isnull=False).count())"
        eventually(lambda: gateway.python(f"from django.db.models import Q; {behind}") == "0\n", 1200, every=10)
        counts = [line for line in self.ask("admin", "/metrics")[1].splitlines() if line.startswith("jobgate_jobs{")]
        assert sum(float(line.split()[-1]) for line in counts) == size

    def ask(self, role, path):
        """Return the seconds and the text. `#next` stands for the second page."""
        if path.endswith("#next"):
            path = "?".join(urlsplit(json.loads(self.ask(role, path.removesuffix("#next"))[1])["next"])[2:4])
        headers = self.headers[role][not path.startswith(("/api", "/metrics"))] | {"Content-Type": "application/json"}
        body = json.dumps(JOB) if path.endswith("/check") else None
        wire = http.client.HTTPConnection("127.0.0.1", self.gateway.port, timeout=120)
        wire.connect()
        began = time.perf_counter()
        wire.request("POST" if body else "GET", path.format_map(self.ids), body, headers)
        reply = wire.getresponse()
        text, seconds = reply.read().decode(), time.perf_counter() - began
        wire.close()
        assert reply.status == 200, (role, path, reply.status, text[:500])
        assert not body or json.loads(text)["ok"], text
        return seconds, text


def compare(campuses, role, path, repeats):
    texts = [campus.ask(role, path)[1] for campus in campuses]  # this also warms the caches
    if path.startswith((JOBS, "/api/v1/events", "/jobs", ADMIN_JOBS, LOG)):
        lengths = {text.count('"created_at":') + text.count("<tr") for text in texts}
        assert len(lengths) == 1, f"The pages of {path} for {role} are not alike: {lengths}"
    times = []
    while len(times) < repeats and sum(large for large, _ in times) < 2:  # a plain miss needs no more proof
        times.append([campus.ask(role, path)[0] for campus in campuses])
    return Figure(f"`{path}` as {role}", *map(list, zip(*times, strict=True)), limit=2)


def history(rig):
    with ExitStack() as stack:
        gateways = [Rig(rig.folder / f"history-{size}", stack, rig.database, rig.rounds).gateway for size in SIZES]
        yield from worst_figures(list(map(Campus, gateways, SIZES)), 2 * rig.rounds + 1)


def worst_figures(campuses, repeats):
    for group, requests in GROUPS.items():
        figures = [compare(campuses, role, path, repeats) for role, path in requests]
        ratios = [statistics.median(figure.ours) / statistics.median(figure.theirs) for figure in figures]
        if SHOW_ALL:
            yield from figures
        worst, met = figures[ratios.index(max(ratios))], sum(ratio <= 2 for ratio in ratios)
        worst.work = f"{group} at {SIZES[0]:,} jobs: {met} of {len(figures)} met. The worst is {worst.work}"
        yield worst
    times = [json.loads(campus.gateway.python(ROUNDS_OF_THE_WORKER)) for campus in campuses]
    for work, large, small in zip(("sweep", "periodic tasks"), *times, strict=True):
        yield Figure(f"The worker's {work} at {SIZES[0]:,} jobs", large, small, 2)
