"""`jg exec`, `shell`, `forward`, `top` and stock ssh, into real jobs of both schedulers."""

import json
import re
import socket
import termios
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.clusters import cluster_for, quick_profile
from tests.support.gateway import PLAIN_HTTP
from tests.support.sitting import Sitting
from tests.support.terminal import Terminal
from tests.support.waiting import eventually

WAIT_FOR_STOP = "until [ -e stop ]; do sleep 0.5; done"
on_slurm = pytest.mark.parametrize("cluster", ["vsc5"], indirect=True)


@pytest.fixture(scope="module", params=["vsc5", "wynton"])
def cluster(request, gateway, tmp_path_factory):
    profile = quick_profile(request.param, 'interactive.enabled = true\nenvironment.sample_interval = "1s"')
    with cluster_for(tmp_path_factory.mktemp(request.param), profile, pool=2) as cluster:
        gateway.add_site(request.param, cluster)
        cluster.name = request.param
        cluster.account = gateway.account(request.param)
        assert cluster.account.workspace
        yield cluster


@pytest.fixture
def account(cluster):
    return cluster.account


@pytest.fixture
def job(account, tmp_path):
    env = {"PLAIN": "it's é", "HIDDEN": {"secret": "s3cret"}}
    job = account.wait(account.submit(WAIT_FOR_STOP, env=env, workdir=tmp_path.name), "running")
    yield job
    account.owner.post(f"/jobs/{job['id']}/cancel")


def processes_of(job):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"JOBGATE_JOB_ID={job['id']}".encode() in (folder / "environ").read_bytes():
                found.append((folder / "cmdline").read_text(errors="replace"))
    return found


def test_a_command_runs_in_the_job_and_nothing_outlives_it(cluster, account, terminal, job, tmp_path):
    def inside(script, **options):
        return terminal.jg("exec", job["id"], "--", "bash", "-c", script, **options)

    assert not any("sshd" in command for command in processes_of(job))
    done = inside('echo "$(id -un) $CUDA_VISIBLE_DEVICES $PLAIN $HIDDEN $PWD"; cat >&2; exit 7', input="in", code=7)
    assert re.fullmatch(rf"pool1 \d it's é s3cret {account.workspace / tmp_path.name}\n", done.stdout)
    assert done.stderr == "in"
    assert inside("echo ${SLURM_JOB_ID:-$JOB_ID}").stdout == f"{job['scheduler_job_id']}\n"
    assert inside("head -c 5000000 /dev/zero | tr '\\0' x").stdout == "x" * 5_000_000
    inside("kill -TERM $$", code=143)
    terminal.jg("exec", job["id"], "--", "no such; program", code=127)
    runtime_dir = Path(inside("setsid sleep 6001 &>/dev/null </dev/null & echo $JOBGATE_RUNTIME_DIR").stdout.strip())
    assert runtime_dir.stat().st_mode & 0o777 == 0o700
    assert not [file for file in runtime_dir.rglob("*") if file.is_file()]

    shown = terminal.jg("status", job["id"]).stdout
    assert re.search(rf"nodes +{job['nodes']}\nfolder +:{tmp_path.name}\n", shown)
    eventually(lambda: re.search(rf"{job['id'][:8]} .* of \d+ +[\d.]+M", terminal.jg("top").stdout))
    events = account.owner.read("/events?limit=1000")["results"]
    assert sum(each["kind"] == "job.connected" and each["subject"] == job["id"] for each in events) == 6

    assert any("6001" in command for command in processes_of(job))
    (account.workspace / tmp_path.name / "stop").touch()
    assert account.wait(job)["state"] == "completed"
    eventually(lambda: not processes_of(job) and not runtime_dir.exists(), explain=lambda: processes_of(job))
    assert "The job is completed" in terminal.jg("exec", job["id"], "--", "true", code=1).stderr


def test_a_forwarded_port_and_stock_ssh_scp_and_rsync(account, terminal, job, tmp_path):
    config = tmp_path / "ssh config"
    config.write_text(terminal.jg("ssh-config").stdout)
    host, folder = f"{job['id'][:8]}.jg", account.workspace / tmp_path.name
    assert terminal.run("ssh", "-F", config, host, "echo $PLAIN $PWD; exit 3", code=3).stdout == f"it's é {folder}\n"
    terminal.write({"data/a b.txt": "a" * 300_000, "one": "1"})
    terminal.run("scp", "-F", config, "one", f"{host}:")
    terminal.run("rsync", "-r", "-e", f"ssh -F '{config}'", "data", f"{host}:")
    assert (folder / "one").read_text() == "1"

    server = terminal.start("exec", job["id"], "--", "python3", "-um", "http.server", "-b", "127.0.0.1", "0")
    port = re.search(r"port (\d+)", server.stdout.readline())[1]
    forward = terminal.start("forward", "--json", job["id"], f"0:{port}")
    local = json.loads("".join(forward.stdout.readline() for _ in range(3)))["port"]
    assert httpx.get(f"http://127.0.0.1:{local}/data/a b.txt", **PLAIN_HTTP).text == "a" * 300_000
    with socket.create_connection(("127.0.0.1", local)) as half_closed:
        half_closed.sendall(b"GET /one HTTP/1.0\r\n\r\n")
        half_closed.shutdown(socket.SHUT_WR)
        assert half_closed.makefile().read().endswith("\n\n1")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", local))

    server.kill()
    server.communicate()
    eventually(lambda: not any("http.server" in command for command in processes_of(job)))
    account.control(job, "cancel")
    assert "The job is cancelled" in forward.communicate(timeout=90)[1]
    eventually(lambda: not processes_of(job), explain=lambda: processes_of(job))


def test_a_terminal_in_a_new_job(cluster, account, terminal):
    with Sitting(terminal, "--gpus", "1", "--time", "10m") as user:
        user.sees(r"\$ $")
        user.type('echo "<$(id -un) $CUDA_VISIBLE_DEVICES $TERM $(stty size) $PWD>" é\r')
        assert user.sees(r"<pool1 \d vt100 30 100 (\S+)> é")[1] == str(account.workspace)
        user.type("sh -c 'echo sleep$((1))ng; exec sleep 600'\r")
        user.sees("sleep1ng")
        user.type("\x03echo alive$((1))\r")
        user.sees("alive1")
        termios.tcsetwinsize(user.keys, (40, 120))
        step = "srun" if cluster.name == "vsc5" else ""
        user.type(f'until [ "$(stty size)" = "40 120" ]; do sleep 0.1; done; {step} echo step$((1))\r')
        user.sees("step1")
        user.type("setsid sleep 600 & exit 7\r")
        assert user.process.wait(60) == 7
        assert termios.tcgetattr(user.line)[3] & termios.ECHO
        ended = account.wait(terminal.json("status", user.job_id))
    assert (ended["state"], ended["exit_code"], ended["interactive"]) == ("failed", 7, True)
    assert account.log(ended) == ""
    assert not processes_of(ended)


@on_slurm
def test_a_terminal_outlives_its_client_and_the_gateway(gateway, terminal, job):
    with Sitting(terminal, "--job", job["id"]) as first:
        first.sees(r"\$ $")
        first.type("kept=4$((2)); echo $kept\r")
        first.sees("42")
        with Sitting(terminal, "--job", job["id"]) as second:
            second.sees(r"\$ $")
            second.type('echo "<$kept>"; exit 3\r')
            second.sees("<>")
            assert second.process.wait(60) == 3
        gateway.processes[-1].kill()
        first.sees("Trying again")
        eventually(lambda: gateway.probe("/healthz") is None)
        gateway.serve()
        first.type("echo again$kept\r")
        first.sees("again42")
        assert first.seen.count("42\r") == 2  # nothing is shown twice
    with Sitting(terminal, "--job", job["id"], "--terminal", "1") as later:
        later.sees("again42")
        later.type("exit $kept\r")
        assert later.process.wait(60) == 42


@on_slurm
def test_only_the_owner_gets_in_and_only_while_they_may(gateway, account, terminal, tmp_path):
    member = gateway.person("member")
    account.owner.make(f"/accounts/{account.id}/members", {"email": "member@example.edu"})
    request = {"account": account.id, "script": "sleep 600", "resources": {"gpus": 1, "walltime": "10m"}}
    job = account.wait(member.make("/jobs", request), "running")

    def with_token(secret):
        return Terminal(tmp_path, JOBGATE_URL=gateway.url, JOBGATE_TOKEN=secret)

    def connected():
        token = member.make("/tokens", {"name": "laptop"})
        process = with_token(token["token"]).start("exec", job["id"], "--", "sh", "-c", "echo in; exec sleep 6002")
        assert process.stdout.readline() == "in\n"
        return token, process

    def is_shut_out(process, why):
        assert why in process.communicate(timeout=60)[1]
        return eventually(lambda: not any("6002" in command for command in processes_of(job)))

    for other in (account.owner, gateway.admin):
        refused = with_token(other.headers["Authorization"]).jg("exec", job["id"], "--", "true", code=1)
        assert "Only a job's owner" in refused.stderr
    read_only = member.make("/tokens", {"name": "ro", "read_only": True})["token"]
    assert "read-only" in with_token(read_only).jg("exec", job["id"], "--", "true", code=1).stderr
    assert httpx.get(f"http{job['tunnel_url'][2:]}/exec", **PLAIN_HTTP).status_code == 401

    token, process = connected()
    member.delete(f"/tokens/{token['id']}")
    assert is_shut_out(process, "no longer valid")
    _, process = connected()
    gateway.python("User.objects.filter(email='member@example.edu').update(is_active=False)")
    assert is_shut_out(process, "no longer valid")
    gateway.python("User.objects.update(is_active=True)")
    _, process = connected()
    account.owner.delete(f"/accounts/{account.id}/members/member@example.edu")
    assert is_shut_out(process, "no longer a member")
    account.control(job, "cancel")


@on_slurm
def test_a_task_of_an_array_is_entered(gateway, cluster, account, terminal):
    job = account.submit("sleep 600", array="4,5%1")
    eventually(lambda: account.job(job)["task_counts"].get("running"))
    assert terminal.jg("exec", job["id"], "--", "printenv", "JOBGATE_TASK_ID").stdout == "4\n"
    assert "not running" in terminal.jg("exec", "--task", "5", job["id"], "--", "true", code=1).stderr
    account.control(job, "cancel")


@on_slurm
def test_the_doctor_enters_its_job_and_an_unattended_terminal_ends(gateway, cluster, account):
    assert re.search(r"ok +interactive", gateway.cli("site", "doctor", "vsc5", "--job").stdout)
    (profile := gateway.folder / "brief.toml").write_text(f'{cluster.profile_text}\ninteractive.keep_terminal = "1s"')
    gateway.cli("site", "update", "vsc5", "--profile", profile)
    assert account.wait(account.submit("touch ran", interactive=True), "failed", reason="no_terminal")
    assert not (account.workspace / "ran").exists()
