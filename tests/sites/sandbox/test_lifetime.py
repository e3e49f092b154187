"""Starting, stopping and crashing, through the command."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sites.profiles.loading import load_profile
from sites.sandbox import Cluster, SandboxUnavailable, machine
from sites.sandbox.keeper import descendants
from sites.sandbox.launching import Launch

COMMAND = [sys.executable, "-c", "from sites.sandbox.cli import main; main()"]
STUBBORN = "trap '' TERM HUP; setsid sleep 600 & touch {}; sleep 600"


def sandbox(*arguments, input=""):
    return subprocess.run([*COMMAND, *map(str, arguments)], input=input, capture_output=True, text=True)


@pytest.fixture
def start():
    owners = []

    def start(folder):
        arguments = [*COMMAND, "start", "--profile", "magdeburg", folder]
        owners.append(
            subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, start_new_session=True, umask=0o77)
        )
        return owners[-1], shlex.split(owners[-1].stdout.readline())

    yield start
    for owner in owners:
        owner.kill()
        owner.communicate()


def is_alive(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("ending", ["stop", signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_and_the_folder_starts_again(tmp_path, start, eventually, connect, ending):
    folder = tmp_path / "a folder"
    owner, line = start(folder)
    cluster = Cluster(folder, load_profile("magdeburg"))
    cluster.port = json.loads((folder / "sandbox.json").read_text())["port"]
    link = Path(sandbox("run", folder, "--", "printenv", "SLURM_CONF").stdout).parents[1]
    assert link.resolve() == folder
    sandbox("run", folder, "--", "sbatch", "--no-requeue", input=f"#!/bin/sh\n{STUBBORN.format('job')}")
    connect(cluster).exec_command(STUBBORN.format("session"))
    eventually(lambda: (cluster.home / "job").exists() and (cluster.home / "session").exists())
    processes = descendants(owner.pid)
    assert {"slurmstepd", "sleep", "munged"} <= set(processes.values())
    keys = cluster.key.read_text(), cluster.known_hosts.read_text()

    if ending == "stop":
        assert sandbox("stop", folder).returncode == 0
    else:
        os.killpg(owner.pid, ending)
    assert owner.wait() == (-signal.SIGKILL if ending == signal.SIGKILL else 0)
    eventually(lambda: not any(map(is_alive, processes)))
    assert not link.is_symlink()
    assert "has stopped" in sandbox("run", folder, "--", "sinfo").stderr

    assert start(folder)[1] == line
    assert (cluster.key.read_text(), cluster.known_hosts.read_text()) == keys
    assert sandbox("run", folder, "--", "srun", "ls", "job").stdout == "job\n"


def test_the_printed_line_names_a_profile_whose_workspaces_the_sandbox_can_write(tmp_path, start):
    _, line = start(tmp_path)
    flags = dict(zip(line[4::2], line[5::2], strict=True))
    assert line[:4] == ["jobgate", "site", "add", "magdeburg"]
    assert flags.keys() == {"--profile", "--host", "--port", "--known-hosts", "--key", "--user"}
    expected = load_profile("magdeburg").model_copy(update={"workspace_root": "~/jobgate"})
    assert load_profile(flags["--profile"]).model_dump() == expected.model_dump()
    assert sandbox("run", tmp_path, "--", "sh", "-c", "exit 3").returncode == 3


def test_a_finished_job_stays_finished_after_a_restart(tmp_path, running):
    cluster = Cluster(tmp_path, load_profile("magdeburg"))
    with running(cluster):
        job = cluster.run("sbatch --parsable --wait --wrap true").stdout
    with cluster:
        assert cluster.run(f"squeue -h -t all -o %T -j {job}").stdout == "COMPLETED\n"


def test_a_folder_in_use_is_refused_and_its_sandbox_goes_on(tmp_path, running, monkeypatch):
    monkeypatch.setattr(machine, "LOCK_WAIT_SECONDS", 0)
    with running(Cluster(tmp_path, load_profile("magdeburg"))) as first:
        with pytest.raises(SandboxUnavailable, match="already runs"):
            Cluster(tmp_path, load_profile("vsc5")).start()
        assert first.run("sinfo -ho %R").stdout == "gpu\n"


def test_a_folder_of_other_files_is_refused_untouched(tmp_path):
    (tmp_path / "bin").mkdir()
    result = sandbox("start", "--profile", "vsc5", tmp_path)
    assert (result.returncode, "Choose an empty folder" in result.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["bin"]


def test_a_daemon_that_fails_is_quoted_and_leaves_nothing(tmp_path):
    before = descendants(os.getpid()).keys()
    with pytest.raises(SandboxUnavailable, match=r"(?s)slurmctld did not start.*NoSuchSetting"):
        Cluster(tmp_path, load_profile("magdeburg"), slurm_conf={"NoSuchSetting": "1"}).start()
    assert descendants(os.getpid()).keys() <= before


def test_a_machine_without_apt_is_told_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailable, match="jobgate site add"):
        Cluster(tmp_path, load_profile("vsc5")).start()


@pytest.mark.skipif(Launch(["true"], 0, hide=["/run"]).run().returncode != 0, reason="Hiding cgroups needs root.")
def test_slurm_needs_no_cgroups(tmp_path):
    program = f"""
import pathlib, sites.sandbox
from sites.profiles.loading import load_profile
with sites.sandbox.Cluster(pathlib.Path({str(tmp_path)!r}), load_profile("magdeburg")) as cluster:
    print(cluster.run("srun echo ran").stdout)
"""
    launch = Launch([sys.executable, "-c", program], 0, dict(os.environ), str(Path.cwd()), hide=["/sys/fs/cgroup"])
    assert launch.check().split() == ["ran"]
