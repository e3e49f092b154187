"""Two webs, two workers and two beats on PostgreSQL and Redis: races, and each part failing.

A race is staged with a database lock, which lets go only when all of the rivals wait for it.
"""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import psycopg
import pytest
from redis import Redis

from tests.faults.clusters import submissions
from tests.faults.lanes import CLEAN, UNTIL_TOLD
from tests.faults.mishaps import MISHAPS
from tests.faults.stack import production
from tests.support.clusters import ask
from tests.support.gateway import ROOMY
from tests.support.overload import open_requests, token_header, with_status
from tests.support.waiting import eventually

PARTS = ("web", "web2", "worker", "worker2", "beat", "beat2")
CLAIMS = "SELECT FROM clusters_site FOR NO KEY UPDATE"


@pytest.fixture(scope="module")
def stack(slurm, tmp_path_factory):
    with production(tmp_path_factory.mktemp("stack")) as stack:
        stack.site("slurm", slurm)
        stack.lanes = stack.open(*PARTS)  # which all find the database empty, and migrate
        yield stack


@pytest.fixture
def lane(stack):
    stack.wait_until_ready()
    return stack.lanes["slurm"]


@pytest.fixture
def rivals():
    with ThreadPoolExecutor(4) as threads:
        yield threads


@contextmanager
def locked(stack, statement, *values):
    """Yield a function that waits until so many statements with these words wait for a lock."""
    count = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE %s"
    with psycopg.connect(stack.postgres.url) as locker, psycopg.connect(stack.postgres.url, autocommit=True) as other:
        locker.execute(statement, values)
        yield lambda number, words: eventually(lambda: other.execute(count, [f"%{words}%"]).fetchone()[0] >= number)


def history(lane, job):
    return [event["kind"] for event in lane.owner.read(f"/events?subject={job['id']}")["results"]]


def test_one_key_twice_at_once_makes_one_job(stack, lane, rivals):
    request = {"json": lane.request(name="twice"), "headers": {"Idempotency-Key": "twice"}}
    with locked(stack, "LOCK jobs_job IN SHARE MODE") as wait_for:
        replies = [rivals.submit(stack.through(web).post, "/jobs", **request) for web in ("web", "web2")]
        wait_for(2, 'INSERT INTO "jobs_job"')
    assert [reply.result().status_code for reply in replies] == [202, 202]
    first, second = (reply.result().json() for reply in replies)
    assert first["id"] == second["id"]
    assert [job["name"] for job in lane.owner.read("/jobs")["results"]].count("twice") == 1
    assert lane.audit(first) == CLEAN


def test_a_persons_share_counts_once_on_two_web_processes(stack, lane):
    ask(lane.cluster, f"truncate -s 1G {lane.workspace}/large")
    path = f"/accounts/{lane.id}/files/large"
    with open_requests(32, stack.port, "GET", f"/api/v1{path}", token_header(lane.owner)) as paused:
        eventually(lambda: len(with_status(paused, 200)) == 32)
        eventually(lambda: stack.through("web2").get(path, headers={"Range": "bytes=0-0"}).status_code == 503)
    eventually(lambda: stack.through("web2").get(path, headers={"Range": "bytes=0-0"}).status_code == 206)


def test_a_submit_can_wait_for_the_schedulers_id(stack, lane):
    job = stack.through("web2").make("/jobs?wait=60", lane.request())
    assert [job["scheduler_job_id"]] == submissions(lane.cluster, job)


def test_two_dispatchers_submit_each_job_once(stack, lane):
    with locked(stack, CLAIMS) as wait_for:
        jobs = [lane.send() for _ in range(5)]
        wait_for(2, "FOR NO KEY UPDATE")  # a worker has one dispatcher for a site
    assert lane.audit(*jobs) == CLEAN
    for job in jobs:
        assert len(submissions(lane.cluster, job)) == history(lane, job).count("job.submitting") == 1


def test_two_jobs_and_two_dispatchers_keep_a_limit_of_one(stack):
    lane = stack.lane("slurm", max_running_jobs=1)
    assert lane.workspace.is_dir()
    with locked(stack, CLAIMS) as wait_for:
        first, second = (lane.send(UNTIL_TOLD) for _ in range(2))
        wait_for(2, "FOR NO KEY UPDATE")
    lane.wait(first, "running")
    lane.wait(second, "accepted", reason="job_limit")
    assert submissions(lane.cluster, second) == []
    lane.let_go(first)
    lane.let_go(second)
    assert lane.audit(first, second) == CLEAN


@pytest.mark.parametrize("winner", ["cancel", "submit"])
def test_cancel_against_submit(stack, lane, rivals, winner):
    claims = locked(stack, CLAIMS)
    claims.__enter__()
    job = lane.send(UNTIL_TOLD)
    steps = {
        "submit": lambda: claims.__exit__(None, None, None),
        "cancel": lambda: rivals.submit(stack.through("web2").make, f"/jobs/{job['id']}/cancel"),
    }
    with locked(stack, "SELECT FROM jobs_job WHERE id = %s FOR UPDATE", job["id"]) as wait_for:
        for number, step in enumerate([steps.pop(winner), *steps.values()], 1):
            step()
            wait_for(number, '"jobs_job"')
    assert lane.wait(job)["reason"] == "cancelled"
    assert lane.audit(job, cancelled=[job]) == CLEAN
    assert ("job.submitting" in history(lane, job)) == (winner == "submit")
    assert len(submissions(lane.cluster, job)) <= (winner == "submit")


@pytest.mark.parametrize(
    ("order", "state"), [(("approve", "withdraw"), "approved"), (("withdraw", "approve"), "withdrawn")]
)
def test_approve_against_withdraw(stack, lane, rivals, order, state):
    application = {"site": "slurm", "project": state, "duration_months": 1, "job_classes": ROOMY}
    request = lane.owner.make("/account-requests", application)["id"]
    people = {"approve": stack.admin, "withdraw": stack.through("web2")}
    replies = []
    with locked(stack, "SELECT FROM accounts_accountrequest WHERE id = %s FOR UPDATE", request) as wait_for:
        for verb in order:
            replies.append(rivals.submit(people[verb].post, f"/account-requests/{request}/{verb}"))
            wait_for(len(replies), 'UPDATE "accounts_accountrequest"')
    assert [reply.result().status_code for reply in replies] == [200, 409]
    assert lane.owner.read(f"/account-requests/{request}")["state"] == state
    accounts = [account for account in lane.owner.read("/accounts")["results"] if account["project"] == state]
    assert len(accounts) == (state == "approved")


def test_a_second_worker_takes_a_share_of_what_the_first_one_finds(stack, lane):
    """The second worker never sweeps, and only a sweep sends `poll`, so its polls came through Redis."""
    never_sweep = "import django; django.setup(); import worker.sweep; worker.sweep.keep_sweeping = lambda: None"
    stack.kill("worker")
    try:
        with patch.dict(stack.env, JOBGATE_LOG_LEVEL="debug", DJANGO_SETTINGS_MODULE="gateway.settings"):
            stack.launch_changed_worker(never_sweep)  # the only process that logs its tasks
        job = lane.send(UNTIL_TOLD)
        eventually(lambda: stack.log_file.read_text().count("Running the task poll") >= 3)
        lane.let_go(job)
        assert lane.audit(job) == CLEAN
    finally:
        stack.kill("worker")
        stack.launch("worker")


def wait_until_messages_flow(stack):
    with Redis.from_url(stack.redis.url) as redis:
        redis.config_resetstat()
        eventually(lambda: "cmdstat_lpush" in redis.info("commandstats") and redis.llen("celery") == 0)


def test_redis_is_flushed(stack, lane):
    with Redis.from_url(stack.redis.url) as redis:
        jobs = []
        for _ in range(3):
            jobs.append(lane.send())
            redis.flushall()
    assert lane.audit(*jobs) == CLEAN
    wait_until_messages_flow(stack)


@pytest.mark.parametrize(("fail", "mend"), [("kill", "start"), ("pause", "resume")])
def test_while_redis_is_down_or_hangs_requests_do_not_wait_for_it_and_jobs_run(stack, lane, fail, mend):
    getattr(stack.redis.daemon, fail)()
    try:
        replies = [lane.owner.post("/jobs", json=lane.request()) for _ in range(5)]
        assert [reply.status_code for reply in replies] == [202] * 5
        # A request that waited for the broker would take one of its time limits, the shortest of which is 2 s.
        assert min(reply.elapsed.total_seconds() for reply in replies) < 2
        assert stack.readiness() == {"broker"}
        assert stack.probe("/readyz?only=database") == 200
        assert lane.audit(*(reply.json() for reply in replies)) == CLEAN
    finally:
        getattr(stack.redis.daemon, mend)()
    wait_until_messages_flow(stack)


def test_the_first_request_after_a_restart_of_postgresql_is_served(stack, lane):
    with ThreadPoolExecutor(12) as threads, locked(stack, "LOCK jobs_job") as wait_for:
        for _ in range(12):  # each leaves a connection in the web process's pool
            threads.submit(lane.owner.get, "/jobs")
        wait_for(12, 'SELECT "jobs_job"."created_at"')
    stack.postgres.stop()
    stack.postgres.start()
    assert lane.owner.get("/jobs").status_code == 200


def test_postgresql_crashes_while_one_job_runs_and_another_is_being_submitted(stack, lane):
    running = lane.wait(lane.send(UNTIL_TOLD, exit_code=3), "running")
    request = {"json": lane.request(), "headers": {"Idempotency-Key": "during the crash"}}
    with lane.gate("submitted") as gate:
        submitting = lane.send()
        gate.wait()
        stack.postgres.daemon.kill()
    try:
        lane.let_go(running)
        refused = lane.owner.post("/jobs", **request)
        assert (refused.status_code, refused.json()["errors"][0]["code"]) == (503, "database_unavailable")
        assert refused.headers["Retry-After"]
        assert stack.readiness() == {"database", "worker"}
        assert stack.probe("/healthz") == 200
    finally:
        stack.postgres.start()
    stack.wait_until_ready()
    repeated = lane.owner.post("/jobs", **request)
    assert repeated.status_code == 202
    assert lane.audit(running, submitting, repeated.json()) == CLEAN
    assert len(submissions(lane.cluster, submitting)) == 1


def test_while_postgresql_hangs_readyz_answers_and_afterwards_work_resumes(stack, lane):
    running = lane.wait(lane.send(UNTIL_TOLD, exit_code=3), "running")
    with MISHAPS["PostgreSQL hangs"](stack):
        lane.let_go(running)
        assert stack.readiness() == {"database", "worker"}
        assert stack.probe("/readyz?only=database") == 503
        assert stack.probe("/healthz") == 200
    stack.wait_until_ready()
    assert lane.audit(running, lane.send()) == CLEAN


def test_polls_dispatch_and_cancels_go_on_after_the_clock_is_set_back(stack, lane):
    ending, cancelled = (lane.wait(lane.send(UNTIL_TOLD, exit_code=3), "running") for _ in range(2))
    with lane.read_only():
        waiting = lane.wait(lane.send(), "accepted", reason="folder_unwritable")
        with MISHAPS["clock set back"](stack):
            lane.let_go(ending)
            lane.control(cancelled, "cancel")
    assert lane.audit(ending, cancelled, waiting, cancelled=[cancelled]) == CLEAN
    assert (stack.readiness(), lane.health) == (set(), "ok")


def test_a_web_process_with_another_secret_key_says_so(stack, lane):
    stack.kill("web2")
    try:
        with patch.dict(stack.env, JOBGATE_SECRET_KEY="another host's key"):
            stack.launch("web2")
        eventually(lambda: stack.readiness("web2") == {"secret_key"}, every=0.5)
        assert stack.readiness("web") == set()
    finally:
        stack.kill("web2")
        stack.launch("web2")


def test_the_workers_freeze_and_then_every_part_is_killed(stack, lane):
    running = lane.wait(lane.send(UNTIL_TOLD, exit_code=3), "running")
    with lane.gate("submitted") as gate:
        submitting = lane.send()
        gate.wait()
        for worker in ("worker", "worker2"):
            stack.parts[worker].send_signal(signal.SIGSTOP)
    waiting = lane.send()
    lane.let_go(running)
    eventually(lambda: stack.readiness() == {"worker"}, every=1)
    stack.kill(*PARTS)
    stack.launch("web", "worker")  # and no beat
    stack.wait_until_ready()
    assert lane.audit(running, submitting, waiting) == CLEAN
    assert len(submissions(lane.cluster, submitting)) == 1
