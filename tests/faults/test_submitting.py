"""Submitting is interrupted at every step, on both schedulers at once, and each job still runs once."""

import shutil
from threading import Barrier

import pytest

from tests.faults.clusters import KINDS, full_queue, queued, release, submissions
from tests.faults.lanes import CLEAN, UNTIL_TOLD, at_once
from tests.faults.stack import production
from tests.faults.steps import STEPS
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def stack(clusters, tmp_path_factory):
    with production(tmp_path_factory.mktemp("stack")) as stack:
        for kind in KINDS:
            for number in range(len(STEPS)):
                stack.site(f"{kind}{number}", clusters[kind])
        stack.lanes = stack.open("web", "worker", "beat")
        yield stack
    assert "Traceback" not in stack.log_file.read_text()


def on_both(stack, *scenarios):
    """Play each scenario, a function and its arguments after the lane, on each scheduler."""
    numbered = list(enumerate(scenarios))
    return at_once(*((play, stack.lanes[f"{kind}{n}"], *args) for kind in KINDS for n, (play, *args) in numbered))


def assert_submitted_and_run_once(lane, job):
    assert lane.audit(job) == CLEAN
    assert submissions(lane.cluster, job) == [lane.job(job)["scheduler_job_id"]]


def test_the_worker_is_killed_at_each_step(stack):
    all_held = Barrier(len(KINDS) * len(STEPS), action=lambda: stack.kill("worker"), timeout=120)
    all_free = Barrier(all_held.parties, action=lambda: stack.launch("worker"), timeout=120)

    def killed(lane, step):
        with STEPS[step](stack, lane, "") as job:
            all_held.wait()
            lane.proxy.cut()  # what the proxy holds back dies with the worker
        all_free.wait()
        assert_submitted_and_run_once(lane, job)

    on_both(stack, *((killed, step) for step in STEPS))


def test_the_connection_is_cut_at_each_step(stack):
    def cut(lane, step):
        with STEPS[step](stack, lane, "") as job:
            lane.proxy.cut()
        assert_submitted_and_run_once(lane, job)

    on_both(stack, *((cut, step) for step in STEPS))


def test_a_cancel_in_mid_submit_is_stored_and_reported_only_once_it_is_done(stack):
    def cancelled(lane, step, is_cut):
        with STEPS[step](stack, lane, UNTIL_TOLD) as job:
            assert lane.control(job, "cancel")["state"] == ("cancelled" if step == "logging in" else "submitting")
            if is_cut:
                lane.proxy.cut()
        assert lane.wait(job)["reason"] == "cancelled"
        assert job["id"] not in queued(lane.cluster)
        assert lane.audit(job, cancelled=[job]) == CLEAN
        if step in ("logging in", "half sent"):
            assert (submissions(lane.cluster, job), lane.runs()[job["id"]]) == ([], 0)

    steps = ["logging in", "half sent", "before the mark", "before the submit command", "reply under way"]
    on_both(stack, *((cancelled, step, True) for step in steps), (cancelled, "before the submit command", False))


def crashed(lane, step):
    with lane.gate(step) as gate:
        job = lane.send()
        gate.wait()
        gate.crash()
    assert_submitted_and_run_once(lane, job)


def overtaken(lane, meanwhile, **fields):
    """The first submit command is so slow that the gateway gives up on it. Return the job and its two ids."""
    with lane.gate("submit") as gate:
        job = lane.send(**fields)
        gate.wait()
        lane.proxy.cut()
        meanwhile(job)
    eventually(lambda: len(submissions(lane.cluster, job)) == 2)
    return job, *submissions(lane.cluster, job)


def duplicated_while_running(lane):
    job, *_ = overtaken(lane, lambda job: eventually(lambda: job["id"] in lane.runs()), then=UNTIL_TOLD)
    eventually(lambda: lane.runs()[job["id"]] > 1 or queued(lane.cluster).count(job["id"]) == 1, every=1)
    lane.let_go(job)
    return job


def late_duplicate_does_not_run(lane):
    job = duplicated_while_running(lane)
    assert lane.audit(job) == CLEAN
    assert lane.job(job)["scheduler_job_id"] == submissions(lane.cluster, job)[0]


def late_duplicate_takes_the_claim_and_is_followed(lane):
    job, second, late = overtaken(lane, lambda job: lane.wait(job, "held"), hold=True, exit_code=7)
    assert lane.job(job)["scheduler_job_id"] == second
    release(lane.cluster, late)
    assert lane.wait(job)["scheduler_job_id"] == late
    assert lane.audit(job) == CLEAN  # which waits until the one on hold has left the queue


def late_duplicate_of_a_cancelled_job_does_not_run(lane):
    def cancel(job):
        lane.wait(job, "held")
        lane.control(job, "cancel")
        lane.wait(job, "cancelled")

    job, *_ = overtaken(lane, cancel, hold=True)
    assert lane.audit(job, cancelled=[job]) == CLEAN
    assert lane.runs()[job["id"]] == 0


def late_duplicate_of_a_refused_job_does_not_run(lane):
    with lane.gate("submit") as gate, lane.refusing():
        job = lane.send()
        gate.wait()
        lane.proxy.cut()
        lane.wait(job, "failed", reason="scheduler_refused")
    eventually(lambda: submissions(lane.cluster, job) and job["id"] not in queued(lane.cluster), every=1)
    assert lane.runs()[job["id"]] == 0


def test_the_session_on_the_login_host_dies_or_comes_late(stack):
    on_both(
        stack,
        *((crashed, step) for step in ("folder", "mark", "marked", "submit", "submitted")),
        (late_duplicate_does_not_run,),
        (late_duplicate_takes_the_claim_and_is_followed,),
        (late_duplicate_of_a_cancelled_job_does_not_run,),
        (late_duplicate_of_a_refused_job_does_not_run,),
    )


def test_a_job_whose_folder_is_deleted_or_full_gets_the_outcome_that_the_scheduler_has(stack):
    def deleted(lane, exit_code):
        job = lane.send(UNTIL_TOLD, exit_code)
        eventually(lambda: job["id"] in lane.runs(), every=1)
        shutil.rmtree(lane.folder(job))
        lane.let_go(job)
        assert lane.audit(job) == CLEAN
        assert "folder is gone" in lane.job(job)["detail"]

    def full(lane):
        job = lane.wait(lane.send(hold=True), "held")
        (lane.folder(job) / "status").mkdir()  # writes to it fail; /dev/full would also be read without end
        lane.control(job, "release")
        assert lane.audit(job) == CLEAN

    on_both(stack, (deleted, 0), (deleted, 3), (full,))


def test_the_scheduler_hangs_past_the_timeout_and_creates_the_job_anyway(stack):
    def hung(lane, watched):
        running = watched.wait(watched.send(UNTIL_TOLD), "running", detail="It is running.")
        with lane.gate("submit") as gate:
            job = lane.send()
            gate.wait()
            lane.cluster.controller.pause()
        try:
            lane.wait(job, "submitting", reason="outcome_unknown")
            eventually(lambda: watched.health != "ok", every=0.5)
            assert watched.job(running) == running  # a poll that fails changes no job
        finally:
            lane.cluster.controller.resume()
        watched.let_go(running)
        assert lane.audit(job) == watched.audit(running) == CLEAN
        return (lane.folder(job) / "attempt-1/receipt").read_text()

    receipt, _ = at_once(*((hung, stack.lanes[f"{kind}0"], stack.lanes[f"{kind}1"]) for kind in KINDS))
    assert "timed out" in receipt


def test_a_full_queue_is_named_and_lets_cancels_through(stack):
    def full(lane):
        running = lane.wait(lane.send(UNTIL_TOLD), "running")
        with full_queue(lane.cluster):
            given_up, patient = lane.send(), lane.send()
            for job in (given_up, patient):
                lane.wait(job, "accepted", "submitting", reason="queue_full")
            assert lane.health == "degraded"
            if lane.cluster.kind == "slurm":  # the gateway has not read the new limit, so it accepts the array
                array = lane.wait(lane.send(array="1-2"), "failed", reason="scheduler_refused")
                assert "MaxJobCount" in array["detail"]
                assert "Split it" in array["detail"]
            for job in (given_up, running):
                lane.control(job, "cancel")
                lane.wait(job, "cancelled")
        assert_submitted_and_run_once(lane, patient)
        assert submissions(lane.cluster, given_up) == []
        assert lane.health == "ok"

    on_both(stack, (full,))


def test_an_order_does_not_wait_for_a_submit_command(stack):
    def overtakes(lane):
        """Return True if the cancel was carried out while the gateway still waited for the submit command."""
        held = lane.wait(lane.send(hold=True), "held")
        with lane.gate("submit") as gate:
            stuck = lane.send()
            gate.wait()
            lane.control(held, "cancel")
            eventually(lambda: held["id"] not in queued(lane.cluster), every=0.5)
            meanwhile = lane.job(stuck)
        assert lane.audit(stuck) == CLEAN
        return meanwhile["reason"] is None

    # On a busy machine the submit command's deadline may come first.
    assert any(overtakes(stack.lanes["slurm0"]) for _ in range(3))


@pytest.fixture
def switch_off(stack):
    """Replace the worker by one with a changed copy of a script."""

    def change(script, old, new):
        stack.kill("worker")
        stack.launch_changed_worker(
            f"from sites.job_folder import attempts as a; assert {old!r} in a.{script}\n"
            f"a.{script} = a.{script}.replace({old!r}, {new!r})"
        )

    yield change
    stack.kill("worker")
    stack.launch("worker")


def test_without_the_claim_the_audit_finds_a_job_run_twice(stack, switch_off):
    def twice(lane):
        job = duplicated_while_running(lane)
        assert [found["id"] for found in lane.audit(job)["run twice"]] == [job["id"]]

    switch_off("WRAPPER", 'ln -sn "$jg_id" "$jg_folder/claim"', ":")
    on_both(stack, (twice,))


def test_without_the_mark_and_its_receipt_a_job_is_submitted_twice(stack, switch_off):
    def twice(lane):
        with STEPS["reply under way"](stack, lane, "") as job:
            lane.proxy.cut()
        with pytest.raises(AssertionError):
            assert_submitted_and_run_once(lane, job)
        assert len(submissions(lane.cluster, job)) == 2

    switch_off("SUBMIT", 'mkdir "$jg_attempt"', 'mkdir -p "$jg_attempt"')
    on_both(stack, (twice,))
