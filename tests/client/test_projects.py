"""A project's file, its environment, sweeps, and picking a run up again, on a real Slurm."""

import csv
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.terminal import Terminal
from tests.support.waiting import eventually

PROJECT = """[resources]
gpus = 1
walltime = "2h"
[environment]
requirements = "requirements.txt"
[run]
outputs = ["results"]
mounts = { data = ":datasets/birds" }
"""
TRAIN = """import os, pathlib, six
pathlib.Path("results").mkdir(exist_ok=True)
with open("results/steps", "a") as steps:
    print(six.__version__, open("data/names").read(), file=steps)
"""
TRIAL = """import json, sys
rate, seed = float(sys.argv[1]) or sys.exit("no rate"), sys.argv[2]
json.dump({"loss": -1 / rate, "best": {"seed": seed}}, open("metrics.json", "w"))
"""


def test_a_project_is_described_once_and_a_run_is_picked_up_again(gateway, account, terminal, tmp_path):
    terminal.write({"requirements.txt": "six==0.0.404", "train.py": TRAIN, "data/local": "", "names": "wren"})
    terminal.jg("cp", "names", ":datasets/birds/names")
    terminal.write({"jobgate.toml": PROJECT})
    failed = terminal.jg("run", "python", "train.py", code=1).stderr
    assert re.search("No matching distribution.*was not built", failed, re.DOTALL)

    terminal.write({"requirements.txt": "\ufeff-r base.txt  # all\r\n-e .\r\n", "base.txt": "six==1.16.0\n"})
    terminal.run("sh", "-c", "git init -q && git add . && git -c user.name=A -c user.email=a@example.edu commit -qm A")
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(
            lambda time: terminal.json("run", "-d", "--time", time, "python", "train.py"), ["9m", "8m"]
        )
    assert first["labels"]["git.commit"] == terminal.run("git", "rev-parse", "HEAD").stdout.strip()
    assert (first["labels"]["git.dirty"], first["placement"]["walltime_seconds"]) == ("no", 540)

    elsewhere = Terminal.of(tmp_path / "other machine", gateway, account)
    elsewhere.jg("attach", first["id"])
    assert (elsewhere.folder / "results/steps").read_text() == "1.16.0 wren\n"
    terminal.jg("run", "--continue", first["id"], "python", "train.py")
    assert (terminal.folder / "results/steps").read_text() == "1.16.0 wren\n" * 2
    elsewhere.jg("fetch", first["id"])
    assert (elsewhere.folder / "results/steps").read_text() == "1.16.0 wren\n" * 2
    assert [job["state"] for job in terminal.json("ls", "--label", "builds")] == ["completed", "failed"]

    account.wait(second)
    held = terminal.json("run", "--detach", "--hold", "true")
    assert held["labels"]["git.dirty"] == "yes"
    assert terminal.json("clean", "--dry-run") == []
    assert first["workdir"] in terminal.jg("clean", "--older-than", "0s", code=2, input="").stdout
    removed = terminal.json("clean", "--older-than", "0s", "--yes")
    assert {first["workdir"], second["workdir"]} <= set(removed)
    assert not [path for path in removed if "environments" in path or path == held["workdir"]]
    terminal.jg("cancel", held["id"])
    account.wait(held)
    assert eventually(lambda: "environments" in terminal.jg("clean", "--older-than", "0s", "--yes").stdout)
    assert (account.workspace / "datasets/birds/names").exists()


def test_a_sweep_is_one_array_with_a_table_of_results(terminal):
    terminal.write({"trial.py": TRIAL, "metrics.json": '{"loss": "of an earlier run"}'})
    sweep = ["--sweep", "seed=1, =a{lr}&", "--sweep", "lr=0.5,0", "--name", "rates", "-o", "metrics.json"]
    done = terminal.jg("run", "--gpus", "1", "--time", "5m", *sweep, "python3", "trial.py", "{lr}", "{seed}", code=1)
    assert done.stderr.count("no rate") == 1
    assert sorted(path.parent.name for path in terminal.folder.glob("sweep-tasks/*/metrics.json")) == ["0", "1"]
    assert "sweep-tasks/3/metrics.json is missing" in done.stderr
    assert "Task 0 (lr=0.5, seed=1) completed." in done.stderr
    rows = list(csv.reader(terminal.jg("results", "rates", "metrics.json", "--csv", code=1).stdout.splitlines()))
    assert rows == [
        ["ID", "STATE", "lr", "seed", "loss", "best.seed"],
        ["0", "completed", "0.5", "1", "-2.0", "1"],
        ["1", "completed", "0.5", "'=a{lr}&", "-2.0", "'=a{lr}&"],
        ["2", "failed", "0", "1", "", ""],
        ["3", "failed", "0", "'=a{lr}&", "", ""],
    ]
    assert terminal.jg("logs", "--failed", "rates").stderr.count("no rate") == 2
    assert terminal.jg("cat", "rates:sweep-tasks/[01]/*.json").stdout.count("loss") == 2
    terminal.jg("cp", "--exclude", "*.py", "--exclude", "[23]", "rates:sweep-*", "got")
    got = {str(path.relative_to(terminal.folder)) for path in (terminal.folder / "got").rglob("*.*")}
    assert got == {f"got/sweep-tasks/{task}/metrics.json" for task in (0, 1)}
    assert "Nothing matches" in terminal.jg("cp", "rates:*.pt", ".", code=1).stderr
    assert "No argument holds {lr}" in terminal.jg("run", "--gpus", "1", "--sweep", "lr=1", "true", code=1).stderr


@pytest.mark.parametrize("account", ["slurm", "sge"], indirect=True)
def test_a_waiting_job_is_changed_in_place_and_single_tasks_are_cancelled(account, terminal, clusters, request):
    job = account.wait(
        account.submit("echo $JOBGATE_JOB_NAME; sleep ${JOBGATE_TASK_ID}00", hold=True, array="0,6"), "held"
    )
    terminal.jg("update", job["id"], "--time", "2h", "--name", "it's new")
    assert "walltime_too_long" in terminal.jg("update", job["id"], "--time", "99d", code=1).stderr
    now = account.job(job)
    assert (now["scheduler_job_id"], now["placement"]["walltime_seconds"]) == (job["scheduler_job_id"], 7200)
    kind = request.node.callspec.params["account"]
    shown = {"slurm": "squeue -h -o %l -j", "sge": "qstat -j"}[kind]
    assert re.search("^2:00:00|h_rt=7200", clusters[kind].run(f"{shown} {job['scheduler_job_id']}").stdout)

    account.control(job, "release")
    account.wait(job, "running", task_counts={"running": 1, "completed": 1})
    assert account.log(job, task=0) == "it's new\n"
    assert "wrong_state" in terminal.jg("update", job["id"], "--time", "3h", code=1).stderr
    terminal.jg("cancel", job["id"], "--task", "6")
    account.wait(job)
    assert [(task["state"], task["reason"]) for task in terminal.json("status", job["id"], "--tasks")] == [
        ("completed", None),
        ("cancelled", "cancelled"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[resources]\ngpu = 1", "resources.gpu: there is no such key. Did you mean gpus?"),
        ("[resources]\nwalltime = 2", "resources.walltime: Expected text in quotes"),
        ("[Run]", "Run: there is no such key. Did you mean run?"),
        ('[run]\nmounts = { data = "birds" }', "run.mounts.data: start a path in the workspace with a colon"),
        ('[environment]\nrequirements = "none.txt"', "environment.requirements: there is no file"),
        ('[resources]\ngpus = 1\nwalltime = "soon"', "resources.walltime"),
    ],
)
def test_a_mistake_in_the_file_names_the_key(terminal, text, message):
    terminal.write({"jobgate.toml": text})
    assert message in terminal.jg("run", "--gpus", "1", "true", code=1).stderr
