"""`jg` and the Python API, before a real gateway with both schedulers."""

import json
import os
import pty
import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import standardwebhooks

from jobgate_client import Refused
from jobgate_client.client import Client
from jobgate_client.transfers.listing import LARGE, Progress
from tests.faults.proxy import Proxy
from tests.support.receiver import receiving
from tests.support.terminal import BIN
from tests.support.waiting import eventually

GPU = ["--gpus", "1", "--time", "10m"]
JOB = {"script": "echo once >>ran.$JOBGATE_JOB_ID", "resources": {"gpus": 1, "walltime": "10m"}}
AWKWARD = ["it's", "a b", "$(touch pwned)", "two\nlines", "-rf", "é✓", "%41?#", "#SBATCH -N 9"]


@pytest.fixture
def proxy(gateway):
    with Proxy(gateway.ports.of("proxy"), gateway.port) as proxy:
        yield proxy


@pytest.fixture
def client(terminal, proxy, account, monkeypatch, tmp_path):
    """Its connections can be cut."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with Client(f"http://127.0.0.1:{proxy.port}", terminal.env["JOBGATE_TOKEN"], account=account.id) as client:
        yield client


def through_a_cut(proxy, work, **allowance):
    proxy.stall(**allowance)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(work)
        eventually(lambda: proxy.is_stalling or result.done())
        assert not result.done(), result.result()
        proxy.cut()
        proxy.restore()
        return result.result()


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("account", ["slurm", "sge"], indirect=True)
def test_run_sends_the_folder_streams_the_log_fetches_outputs_and_passes_the_code_on(terminal, account):
    script = '#!/bin/sh\nprintf "[%s]" "$@"; ls; echo oops >&2; mkdir out; echo ${SLURM_STEP_ID-none} >out/step; exit 3'
    terminal.write({"go": script, ".gitignore": "*.log\r\nout/\r\n", "noise.log": "", ".git/HEAD": ""})
    (terminal.folder / "go").chmod(0o755)
    done = terminal.jg("run", *GPU, "-o", "out", "--", "./go", *AWKWARD, code=3)
    assert done.stdout == "".join(f"[{word}]" for word in AWKWARD) + "go\n"
    assert "oops\n" in done.stderr
    is_slurm = terminal.json("status")["placement"]["site"] == "slurm"
    assert tree(terminal.folder / "out") == {"step": b"0\n" if is_slurm else b"none\n"}


def test_each_run_has_its_own_code_and_only_changes_travel(terminal, account):
    terminal.write({"word": "first", "same": "", "dropped": "", os.fsdecode(b".\xff"): ""})
    held = terminal.jg("run", *GPU, "--detach", "--hold", "--", "cat", "word").stdout.strip()
    before = (terminal.folder / "word").stat()
    terminal.write({"word": "later"})
    os.utime(terminal.folder / "word", ns=(before.st_atime_ns, before.st_mtime_ns))
    (terminal.folder / "dropped").unlink()
    done = terminal.jg("run", *GPU, "-o", "never", "--", "sh", "-c", "cat word; ls", code=1)
    assert done.stdout == "latersame\nword\n"
    assert "Sent 2 of 3 files" in done.stderr
    assert "The job did not make it" in done.stderr
    terminal.jg("wait", held[:8], "--timeout", "0.1s", code=75)
    terminal.jg("release", held)
    assert terminal.jg("logs", "-f", held).stdout == "first"


@pytest.mark.parametrize(("account", "stop"), [("slurm", signal.SIGINT), ("sge", signal.SIGTERM)], indirect=["account"])
def test_a_signal_cancels_the_run(terminal, account, stop):
    with terminal.start("run", *GPU, "--", "sh", "-c", "echo up; sleep 600") as process:
        assert process.stdout.readline() == "up\n"
        process.send_signal(stop)
        assert process.wait(60) == 128 + stop, process.stderr.read()
    terminal.jg("wait", "last", code=125)
    assert terminal.json("status")["reason"] == "cancelled"
    assert terminal.json("status", "--usage")["notes"][-1] in terminal.jg("status").stdout


def test_refusals_name_the_line_and_the_fix_and_have_their_exit_codes(terminal):
    terminal.write({"job.sh": "\ufeff#!/bin/bash\r\n#SBATCH --gres=gpu:1 --time=90-0\r\ntrue\r\n", "bad.json": "{"})
    assert "2 | #SBATCH --gres=gpu:1 --time=90-0\n  fix: " in terminal.jg("check", "job.sh", code=1).stderr
    assert json.loads(terminal.jg("submit", "--json", "job.sh", code=1).stdout)["errors"][0]["line"] == 2
    assert "has no unit" in terminal.jg("run", "--memory", "16", "--", "true", code=1).stderr
    assert "is not JSON" in terminal.jg("submit", "bad.json", code=1).stderr
    assert "not inside the workspace" in terminal.jg("rm", ":../x", code=1).stderr
    terminal.jg("cancel", "--label", "", code=2)
    terminal.env["JOBGATE_TOKEN"] = "jg_wrong"
    terminal.jg("ls", code=77)


def test_a_job_is_named_after_its_file_unless_it_has_another_name(terminal):
    terminal.write({"jobs/train.sh": "true", "named.sh": "#SBATCH -J own\ntrue"})
    for args, name in {"jobs/train.sh": "train.sh", "named.sh": "own", "--name mine named.sh": "mine"}.items():
        job = terminal.json("submit", *GPU, "--hold", *args.split())
        terminal.jg("cancel", job["id"])
        assert job["name"] == name


def test_a_replacement_starts_after_the_old_job_has_ended_and_keeps_its_dependents(terminal, account):
    """The old job ignores TERM, and writes until Slurm kills it."""
    script = """mkdir -p replaced; cd replaced; trap '' TERM; echo "$1" >>order; echo up
        while [ "$1" = old ]; do echo old >>order; sleep 0.1; done"""
    old = account.submit(script, args=["old"])
    dependent = account.submit("echo dependent >>replaced/order", depends_on=[old["id"]])
    account.wait_for_log(old, "up")
    assert "--replace" in terminal.jg("resubmit", old["id"], code=1).stderr
    new = account.owner.make(f"/jobs/{old['id']}/resubmit", {"replace": True, "args": ["new"]})
    assert [account.wait(job)["state"] for job in (old, new, dependent)] == ["cancelled", "completed", "completed"]
    assert re.fullmatch("(old\n)+new\ndependent\n", (account.workspace / "replaced/order").read_text())


def test_a_batch_is_listed_held_resubmitted_and_cancelled_by_its_label(terminal):
    terminal.write({"batch.json": json.dumps({"jobs": [JOB | {"name": "\x1b[2Jred [b]"}, JOB]})})
    ids = terminal.jg("submit", "batch.json", "--hold", "-l", "sweep=lr").stdout.split()
    ids += terminal.jg("resubmit", ids[1], "--replace", "--time", "5m").stdout.split()
    assert "?[2Jred [b]" in terminal.jg("ls", "-l", "sweep=lr").stdout
    terminal.jg("cancel", "-l", "sweep=lr")
    terminal.jg("wait", *ids, code=125)
    assert {job["id"] for job in terminal.json("ls", "-l", "sweep=lr", "-s", "Cancelled")} == set(ids)


@pytest.mark.parametrize("command", ["sites", "sites slurm", "accounts", "usage", "tokens", "files -r"])
def test_tables_and_json(terminal, account, command):
    (account.workspace / "listed").touch()
    assert terminal.jg(*command.split()).stdout.count("\n") > 1
    assert terminal.json(*command.split())


def test_a_folder_goes_there_and_back_and_only_what_changed_goes_again(terminal):
    terminal.write({f"in/{name}/{name}": name for name in AWKWARD})
    (terminal.folder / "in" / os.fsdecode(b"\xff")).write_bytes(os.urandom(LARGE + 1))
    assert terminal.json("cp", "in", ":copy")["files"] == len(AWKWARD) + 1
    terminal.write({"in/new": "new"})
    assert terminal.json("cp", "in", ":copy") == {"files": 1, "bytes": 3}
    terminal.jg("mkdir", ":kept")
    terminal.jg("mv", ":copy", ":kept/")
    terminal.jg("cp", ":kept/copy", "back")
    assert tree(terminal.folder / "back") == tree(terminal.folder / "in")
    terminal.jg("rm", ":kept", code=1)
    terminal.jg("rm", "-r", ":kept")
    terminal.jg("files", ":kept", code=1)


def test_a_terminal_gets_a_progress_bar_and_completion_gets_names(terminal):
    terminal.write({"shown": "x" * 4096})
    ours, theirs = pty.openpty()
    env, seen = terminal.env | {"TERM": "xterm", "COLUMNS": "100"}, b""
    with subprocess.Popen([BIN / "jg", "cp", "shown", ":"], cwd=terminal.folder, env=env, stderr=theirs):
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", 0) as screen:
            while piece := screen.read(4096):
                seen += piece
    assert b"4.0/4.0 KiB" in seen
    for line, word in {"jg sub": "submit", "jg rm :sho": "shown"}.items():
        complete = f'COMP_LINE="{line}" COMP_POINT={len(line)}; _python_argcomplete jg; echo "${{COMPREPLY[@]}}"'
        assert word in terminal.run("bash", "-c", f'eval "$(jg completion bash)"; {complete}').stdout


def test_a_cut_transfer_goes_on_where_it_stopped(client, proxy, tmp_path):
    class Noted(Progress):
        def show(self):
            steps.append(self.done)

    (tmp_path / "big").write_bytes(data := os.urandom(4 * LARGE))
    files = client.workspace()
    for work, allowance in (
        (lambda: files.upload(tmp_path / "big", "big", progress=Noted()), {"request": 3 * LARGE}),
        (lambda: files.download("big", tmp_path / "back", progress=Noted()), {"reply": 3 * LARGE}),
    ):
        steps = []
        through_a_cut(proxy, work, **allowance)
        assert min(steps[next(index for index, done in enumerate(steps) if done > 2 * LARGE) :]) > LARGE
    assert (tmp_path / "back").read_bytes() == data
    pieces = []
    through_a_cut(proxy, lambda: files.remote.read("big", pieces.append), reply=3 * LARGE)
    assert b"".join(pieces) == data


def test_a_submit_whose_answer_is_lost_makes_one_job(client, proxy):
    job = through_a_cut(proxy, lambda: client.jobs.submit(name="unanswered", **JOB), reply=0)
    assert [each.id for each in client.jobs.search(name="unanswered")] == [job.id]
    with pytest.raises(Refused) as refusal:
        client.jobs.submit(script="true", resources={"gpus": 1, "walltime": "90d"})
    assert refusal.value.code == "walltime_too_long"


def test_a_chain_across_sites_is_heard_of_by_200_waiters_and_a_webhook(accounts, client):
    slurm, sge = accounts["slurm"], accounts["sge"]
    with receiving() as receiver:
        hook = slurm.owner.make("/webhooks", {"url": receiver.url, "kinds": ["job.completed"]})
        chain = [JOB | {"account": sge.id, "hold": True}, JOB | {"depends_on": [0]}]
        first, second = client.jobs.submit_all(chain)
        path, sent = f"/jobs/{second.id}?wait=60&state=accepted", threading.Semaphore(0)
        trace = {"trace": lambda step, _: step == "http11.send_request_body.complete" and sent.release()}
        with ThreadPoolExecutor(200) as pool:
            waiters = [pool.submit(slurm.owner.get, path, extensions=trace) for _ in range(200)]
            assert all(sent.acquire(timeout=50) for _ in waiters)
            assert client.jobs.get(second).state == "accepted"
            assert not any(waiter.done() for waiter in waiters)
            client.jobs.release(first)
        assert "accepted" not in {waiter.result().json()["state"] for waiter in waiters}
        assert client.jobs.wait(second).started_at >= client.jobs.get(first).ended_at
        [(_, headers, body)] = eventually(lambda: [call for call in receiver.calls if second.id in call[2].decode()])
        assert standardwebhooks.Webhook(hook["secret"]).verify(body, headers)["type"] == "job.completed"
        slurm.owner.delete(f"/webhooks/{hook['id']}")


def test_following_a_log_outlives_a_restart_of_the_gateway(terminal, gateway, account):
    job = account.submit("echo before; until [ -e restarted ]; do sleep 0.1; done; echo after")
    with terminal.start("logs", "-f", job["id"]) as process:
        assert process.stdout.readline() == "before\n"
        gateway.processes[-1].terminate()
        gateway.processes[-1].wait(60)
        gateway.serve()
        (account.workspace / "restarted").touch()
        assert process.stdout.read() == "after\n"
        assert process.wait(60) == 0
