"""A site fails in each of its ways, in front of `jobgate serve` on its embedded database and broker."""

import re
from contextlib import ExitStack
from email import message_from_bytes
from itertools import pairwise

import paramiko
import pytest
from aiosmtpd.controller import Controller
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sites.sandbox.ports import Ports
from sites.ssh.login import Login, connect
from tests.faults.clusters import KINDS, gated_cluster, submissions
from tests.faults.lanes import CLEAN, UNTIL_TOLD, at_once
from tests.faults.proxy import Proxy
from tests.faults.stack import Stack
from tests.support.clusters import ask
from tests.support.waiting import eventually

# It looks like an id, a receipt and the end of a reply, and ends without a line break.
NOISE = "echo 4242; echo receipt; echo 0123456789abcdef end; echo -n Quota: 99%\n"
SHELLS = {"slurm": "tcsh", "sge": "bash"}


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content)["Subject"])
        return "250 OK"


@pytest.fixture(scope="module")
def clusters(tmp_path_factory):
    """Both print noise at each login. Slurm's login shell is tcsh."""
    with ExitStack() as running:
        clusters = {
            kind: running.enter_context(gated_cluster(tmp_path_factory.mktemp(kind), kind, login_shell=shell))
            for kind, shell in SHELLS.items()
        }
        for cluster in clusters.values():
            ask(cluster, "tee -a .cshrc .bashrc .profile", input=NOISE)
        yield clusters


@pytest.fixture(scope="module")
def stack(clusters, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    ports, mailbox = Ports(folder / "smtp.json"), Mailbox()
    smtp = Controller(mailbox, "127.0.0.1", ports.of("smtp"), server_hostname="localhost", ready_timeout=60)
    with ExitStack() as running:
        running.callback(ports.release)
        smtp.start()
        running.callback(smtp.stop)
        stack = running.enter_context(Stack(folder, email_url=f"smtp://127.0.0.1:{smtp.port}"))
        for name in (*KINDS, "down", "refused", "changed"):
            stack.site(name, clusters.get(name, clusters["slurm"]))
        second = stack.site("two-hosts", clusters["sge"], hosts=["127.0.0.2", "127.0.0.1"])
        stack.first_host = running.enter_context(Proxy(second.port, clusters["sge"].port, "127.0.0.2"))
        stack.lanes, stack.mailbox = stack.open("serve"), mailbox
        yield stack
    assert "Traceback" not in stack.log_file.read_text()


def on_both(stack, scenario):
    at_once(*((scenario, stack.lanes[kind]) for kind in KINDS))


def new_key():
    key = Ed25519PrivateKey.generate()
    formats = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    return key.private_bytes(*formats).decode()


def test_noise_and_tcsh_do_no_harm(stack):
    def noisy(lane):
        cluster = lane.cluster
        login = Login((cluster.host,), cluster.port, cluster.user, str(cluster.key), str(cluster.known_hosts))
        with connect(login) as transport, transport.open_session() as channel:
            channel.exec_command("echo $0")
            seen = channel.makefile().read().decode()
        assert re.fullmatch(rf"4242\n.*99%\S*{SHELLS[cluster.kind]}\n", seen, re.DOTALL)

        job = lane.send("echo hello")
        assert lane.audit(job) == CLEAN
        assert lane.log(job) == "hello\n"
        assert submissions(lane.cluster, job) == [lane.job(job)["scheduler_job_id"]]

    on_both(stack, noisy)


def test_sshd_is_down_and_then_back(stack):
    def down(lane):
        running = lane.wait(lane.send(UNTIL_TOLD, exit_code=3), "running", detail="It is running.")
        lane.cluster.daemon("sshd").stop()
        try:
            eventually(lambda: lane.health == "unreachable", every=0.5)
            lane.let_go(running)
            waiting, unwanted = lane.send(), lane.send()
            lane.wait(waiting, "accepted", reason="site_unreachable")
            assert lane.control(unwanted, "cancel")["state"] == "cancelled"
            assert lane.job(running) == running  # a poll that fails changes no job
            assert not stack.readiness()
        finally:
            lane.cluster.daemon("sshd").start()
        assert lane.audit(running, waiting, unwanted, cancelled=[unwanted]) == CLEAN
        assert lane.health == "ok"

    on_both(stack, down)


@pytest.mark.parametrize("fail", [Proxy.go_down, lambda host: (host.cut(), host.stall(reply=0))], ids=["down", "hung"])
def test_the_second_login_host_stands_in_for_the_first(stack, fail):
    lane = stack.lanes["two-hosts"]
    stack.first_host.restore()
    fail(stack.first_host)
    lane.proxy.cut()
    before = stack.first_host.connections, lane.proxy.connections
    assert lane.audit(lane.send()) == CLEAN
    assert stack.first_host.connections > before[0]
    assert lane.proxy.connections > before[1]


def test_jobs_wait_while_the_home_folder_is_full_or_read_only(stack):
    def unwritable(lane, fault, words):
        with fault():
            job = lane.send()
            assert words in lane.wait(job, "accepted", reason="folder_unwritable")["detail"]
            assert submissions(lane.cluster, job) == []
        assert lane.audit(job) == CLEAN

    def without_room_for_the_receipt(lane):
        with lane.gate("submitted") as gate:
            job = lane.send()
            gate.wait()
            (lane.folder(job) / "attempt-1/receipt").symlink_to("/dev/full")
            lane.proxy.cut()
        assert lane.audit(job) == CLEAN
        assert len(submissions(lane.cluster, job)) == 1

    full, read_only = stack.lanes["slurm"], stack.lanes["sge"]
    with read_only.read_only():
        # In a container without the right to mount, the sandbox's user may override permissions.
        is_enforced = read_only.cluster.run(f"mkdir {read_only.workspace}/../jobs/probe").returncode != 0
    at_once(
        (unwritable, full, full.disk_full, "full"),
        (unwritable, read_only, *((read_only.read_only, "mkdir") if is_enforced else (read_only.disk_full, "full"))),
        (without_room_for_the_receipt, stack.lanes["down"]),
    )


def test_a_site_that_hangs_delays_neither_another_nor_the_api_nor_mail(stack):
    hung, other = stack.lanes["sge"], stack.lanes["slurm"]

    def overtakes(number):
        """All is done while the gateway still waits for the hung site's first answer."""
        with hung.gate("submit") as gate:
            stuck = hung.send()
            gate.wait()
            other.send(name=f"job {number}", notify=["end"])
            eventually(lambda: f"Job completed: job {number}" in stack.mailbox)
            meanwhile = hung.job(stuck)
        assert hung.audit(stuck) == CLEAN
        return (meanwhile["state"], meanwhile["reason"]) == ("submitting", None)

    assert any(map(overtakes, range(3)))  # a busy machine may need longer than that wait


def read_logs_in_a_crowd(lane, job):
    replies = at_once(*[(lane.owner.get, f"/jobs/{job['id']}/logs")] * 8)
    assert {reply.status_code for reply in replies} == {503}


def test_a_site_that_is_down_is_tried_ever_more_rarely(stack):
    lane = stack.lanes["down"]
    running = lane.wait(lane.send(UNTIL_TOLD), "running")
    lane.proxy.go_down()
    eventually(lambda: lane.health == "unreachable")
    waiting, before = lane.send(), len(lane.proxy.arrivals)
    # The poll, the dispatcher and readers all want it.
    eventually(lambda: read_logs_in_a_crowd(lane, running) or lane.proxy.connections >= before + 3, every=1)
    lane.proxy.restore()
    first, second = (later - earlier for earlier, later in pairwise(lane.proxy.arrivals[before : before + 3]))
    assert first >= 2
    assert second >= 4
    lane.let_go(running)
    assert lane.audit(running, waiting) == CLEAN


def test_a_refused_key_is_not_tried_until_a_ban_would_come(stack):
    lane, key = stack.lanes["refused"], stack.folder / "refused.key"
    running = lane.wait(lane.send(UNTIL_TOLD), "running")
    key.write_text(new_key())
    before = lane.proxy.connections
    lane.proxy.cut()
    read_logs_in_a_crowd(lane, running)
    waiting = lane.send()
    eventually(lambda: "refused the key" in lane.job(waiting)["detail"], every=0.5)
    # The other site is merely down: its fourth try shows that the usual pauses have passed several times.
    clock = stack.lanes["down"]
    clock.proxy.go_down()
    ticks, tick = clock.proxy.connections + 4, clock.send()
    eventually(lambda: read_logs_in_a_crowd(lane, running) or clock.proxy.connections >= ticks, every=1)
    clock.control(tick, "cancel")
    clock.proxy.restore()
    assert 2 <= lane.proxy.connections - before < 5  # fail2ban's default; two processes may make the first try together
    assert lane.health == "unreachable"

    stack.cli("site", "update", "refused", "--key", lane.cluster.key)
    lane.let_go(running)
    assert lane.audit(running, waiting) == CLEAN


def test_a_changed_host_key_is_refused_with_its_fingerprint_while_jobs_wait(stack):
    lane = stack.lanes["changed"]
    host_key, sshd = lane.cluster.folder / "etc/ssh_host_key", lane.cluster.daemon("sshd")
    old = host_key.read_text()
    sshd.stop()
    host_key.write_text(new_key())
    try:
        sshd.start()
        fingerprint = paramiko.PKey.from_path(host_key).fingerprint
        job = lane.send()
        eventually(
            lambda: re.search(f"has changed.*{re.escape(fingerprint)}", stack.cli("site", "list").stdout), every=2
        )
        detail = lane.wait(job, "accepted", reason="site_unreachable")["detail"]
        assert "known_hosts" not in detail
        assert not lane.folder(job).exists()
    finally:
        sshd.stop()
        host_key.write_text(old)
        sshd.start()
    assert lane.audit(job) == CLEAN


def test_jobgate_serve_is_killed_and_started_again(stack):
    lanes = [stack.lanes[kind] for kind in KINDS]
    jobs = {lane: [lane.wait(lane.send(UNTIL_TOLD, exit_code=3), "running")] for lane in lanes}
    with ExitStack() as gates:
        for lane in lanes:
            gate = gates.enter_context(lane.gate("submitted"))
            jobs[lane].append(lane.send())
            gate.wait()
            jobs[lane].append(lane.send())
        stack.kill("serve")
    for lane in lanes:
        lane.let_go(jobs[lane][0])
    stack.launch("serve")
    stack.wait_until_ready()
    for lane in lanes:
        assert lane.audit(*jobs[lane]) == CLEAN
        assert [len(submissions(lane.cluster, job)) for job in jobs[lane]] == [1, 1, 1]
