"""`jg run` and `jg cp` lose no file and fake no result, on real clusters."""

import os
import time
from contextlib import contextmanager

import pytest

from jobgate_client import FilesDiffer
from jobgate_client.client import Client
from tests.support.clusters import ask

GPU = ["--gpus", "1", "--time", "10m"]
HOUR = 3600


def texts(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def write(path, text, mtime):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.parent.chmod(0o777)  # the cluster's account may not be the one that runs the tests
    path.write_text(text)
    os.utime(path, (mtime, mtime))


def second_version(path):
    """Remove the one file that was kept beside this one, and return its text."""
    (other,) = path.parent.glob(f"{path.stem}.from-*{path.suffix}")
    text = other.read_text()
    other.unlink()
    return text


@contextmanager
def paused_run(terminal, account, *options, script):
    """Start a run whose script waits until the block has ended. The process then has `said`."""
    gate = account.workspace / f"gate-{time.monotonic_ns()}"
    command = ["sh", "-c", f'echo up; until [ -e "$0" ]; do sleep 0.1; done; {script}', gate]
    with terminal.start("run", *GPU, *options, "--", *command) as process:
        try:
            assert process.stdout.readline() == "up\n", process.stderr.read()
            yield process
        finally:
            gate.touch()
        process.said = process.communicate(timeout=120)[1]


def test_only_what_a_failed_job_wrote_is_fetched_and_local_changes_are_kept(terminal, account):
    folder = terminal.folder
    terminal.write({".gitignore": "*.log\n", "old.log": "old"})
    for name in ("edited", "deleted", "both.txt", "disguised", "rewritten", "out/moved/file"):
        write(folder / name, "old", time.time() - HOUR)
    (folder / "link").symlink_to("out")
    script = """test -L link && test -f link/moved/file || exit 9
        touch -r disguised ../time; printf new >disguised; touch -r ../time disguised; chmod g+w edited
        for name in both.txt rewritten old.log created.log out/new; do printf job >$name; done
        mv out/moved out/renamed; exit 3"""
    with paused_run(terminal, account, "-o", ".", script=script) as run:
        terminal.write({"edited": "mine", "both.txt": "mine", "created.log": "mine"})
        (folder / "deleted").unlink()
    assert run.returncode == 3, run.said
    assert "both.txt changed here while the job ran" in run.said
    assert [second_version(folder / name) for name in ("both.txt", "created.log")] == ["job", "job"]
    assert texts(folder) == {
        ".gitignore": "*.log\n",
        "disguised": "new",
        **dict.fromkeys(["edited", "both.txt", "created.log"], "mine"),
        **dict.fromkeys(["rewritten", "old.log", "out/new"], "job"),
        **dict.fromkeys(["out/moved/file", "out/renamed/file"], "old"),
    }
    assert (folder / "link").is_symlink()


def test_overlapping_runs_do_not_revert_each_other(terminal, account):
    terminal.write(dict.fromkeys(["out/fast", "out/slow", "out/shared"], "old"))
    with paused_run(terminal, account, "-o", "out", "--clean", script="printf slow | tee out/slow >out/shared") as slow:
        array = "cd out; [ $JOBGATE_TASK_ID = 1 ] && name=fast || name=shared; printf fast >$name"
        terminal.jg("run", *GPU, "--array", "1-2", "-o", "out", "--", "sh", "-c", array)
    assert slow.returncode == 1, slow.said
    assert second_version(terminal.folder / "out/shared") == "slow"
    assert texts(terminal.folder / "out") == {"fast": "fast", "slow": "slow", "shared": "fast"}


def test_an_output_that_was_only_sent_along_is_missing(terminal):
    untouched, written = ["model.pt", "latest.pt", "results", "chmodded", "ahead", "empty"], ["same"]
    for name in ("model.pt", "results/old", "chmodded", "same"):
        write(terminal.folder / name, "old", time.time() - HOUR)
    write(terminal.folder / "ahead", "old", time.time() + HOUR)
    (terminal.folder / "latest.pt").symlink_to("model.pt")
    outputs = [f"--output={name}" for name in untouched + written]
    done = terminal.jg(
        "run", *GPU, *outputs, "--", "sh", "-c", "chmod +x chmodded ahead; printf old >same; mkdir empty", code=1
    )
    assert [name for name in untouched + written if f"{name} is missing" in done.stderr] == untouched
    assert [name for name in untouched + written if f"Fetched {name}" in done.stderr] == written


def test_a_run_is_not_cleaned_away_if_an_output_was_left_out(terminal, account):
    script = "mkdir all out; echo weights >all/3.pt; ln -s ../all/3.pt out/best.pt; echo 1 >out/loss"
    done = terminal.jg("run", *GPU, "-o", "out", "--clean", "--", "sh", "-c", script)
    assert "is not removed" in done.stderr
    assert [file.read_text() for file in account.workspace.rglob("best.pt")] == ["weights\n"]


def test_two_sources_of_one_name_are_refused(terminal):
    assert "named res.csv" in terminal.jg("cp", ":first/res.csv", ":second/res.csv", ".", code=2).stderr


def test_a_copy_from_a_detached_run_takes_its_results_and_reverts_nothing(terminal):
    terminal.write({"code.py": "old", "model.pt": "old", "log": "old", ".gitignore": "*.pt\n"})
    job = terminal.jg("run", *GPU, "--detach", "--", "sh", "-c", "printf job | tee model.pt >log").stdout.strip()
    terminal.write({"log": "mine"})
    write(terminal.folder / "code.py", "mine", time.time() - HOUR)
    terminal.jg("wait", job)
    assert "Kept code.py" in terminal.jg("cp", f"{job}:", ".", code=1).stderr
    assert second_version(terminal.folder / "log") == "job"
    assert texts(terminal.folder) == {"code.py": "mine", "model.pt": "job", "log": "mine", ".gitignore": "*.pt\n"}
    assert terminal.jg("cp", f"{job}:model.pt", f"{job}:code.py", "-").stdout == "jobold"
    assert not (terminal.folder / "-").exists()


def test_cp_reads_standard_input_and_sends_no_folder_to_standard_output(terminal, account):
    terminal.jg("cp", "-", ":piped/file", input="a\r\nb")
    assert (account.workspace / "piped/file").read_bytes() == b"a\r\nb"
    assert "is a folder" in terminal.jg("cp", ":piped", "-", code=2).stderr
    assert "one file" in terminal.jg("cp", "-", ":piped", input="", code=2).stderr


@pytest.fixture(params=["upload", "download"])
def copying(request, gateway, terminal, account, monkeypatch, tmp_path):
    """A source folder, a target folder, and a function that copies the one, or a file of it, to the other."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    here, there = terminal.folder, account.workspace / tmp_path.name
    with Client(gateway.url, terminal.env["JOBGATE_TOKEN"], account=account.id) as client:
        files = client.workspace()
        if request.param == "upload":
            yield here, there, lambda name="", **more: files.upload(here / name, f"{there.name}/{name}", **more)
        else:
            yield there, here, lambda name="", **more: files.download(f"{there.name}/{name}", here / name, **more)


def test_a_copy_goes_by_what_changed_since_the_last_one_and_not_by_times(copying):
    (source, target, copy), then = copying, int(time.time()) - HOUR
    for name in ("at_source", "same_time", "at_target", "both.txt", "chmodded"):
        write(source / name, "old", then)
    assert copy() == 5
    write(source / "at_source", "source", then - HOUR)
    write(source / "same_time", "new", then)
    write(target / "at_target", "target", then - HOUR)
    write(source / "chmodded", "source", then)
    (target / "chmodded").chmod(0o600)
    assert copy() == 3
    write(source / "both.txt", "source", then + 2)
    write(target / "both.txt", "target", then + 1)
    with pytest.raises(FilesDiffer, match=r"both versions of \S*both.txt"):
        copy()
    assert second_version(target / "both.txt") == "source"
    assert texts(target) == texts(source) | {"at_target": "target", "both.txt": "target"}
    with pytest.raises(FilesDiffer, match=r"Kept \S*at_target"):
        copy("at_target")
    assert copy(overwrite=True) == 2
    assert texts(target) == texts(source)


def test_a_first_copy_replaces_only_what_is_older_by_more_than_the_clocks_differ(copying, monkeypatch):
    (source, target, copy), then, clock = copying, int(time.time()) - 9 * HOUR, time.time
    for name, age in {"older": 2 * HOUR, "unsure": HOUR // 2, "newer": -HOUR}.items():
        write(source / name, "source", then)
        write(target / name, "target", then - age)
    monkeypatch.setattr(time, "time", lambda: clock() + HOUR)
    with pytest.raises(FilesDiffer):
        copy()
    assert [second_version(target / name) for name in ("unsure", "newer")] == ["source", "source"]
    assert texts(target) == {"older": "source", "unsure": "target", "newer": "target"}


def test_a_copy_within_the_workspace_replaces_a_newer_file_only_by_force(terminal, account):
    write(account.workspace / "backup/file", "older", time.time() - HOUR)
    write(account.workspace / "current/file", "newer", time.time())
    for paths in ([":backup", ":current"], [":backup/file", ":current/file"]):
        assert "--force" in terminal.jg("cp", *paths, code=1).stderr
    assert texts(account.workspace / "current") == {"file": "newer"}
    terminal.jg("cp", "--force", ":backup", ":current")
    assert texts(account.workspace / "current") == {"file": "older"}


@pytest.mark.parametrize(
    ("account", "options", "tasks"),
    [("slurm", "--gpus 4 --nodes 2", 2), ("sge", "--gpus 8 --nodes 2 --tasks 4", 4)],
    indirect=["account"],
)
def test_a_run_on_two_nodes_runs_on_both_and_fails_if_the_second_does(terminal, account, options, tasks):
    script = (
        'printf "[%s]" "$WORD" "$@" >args.$SLURM_PROCID; echo $SLURM_PROCID $SLURMD_NODENAME ${SGE_ROOT:+$HOSTNAME}'
    )
    terminal.write({"go": f"{script}; exit $((SLURM_NODEID * 7))"})
    terminal.env["WORD"], words = "a 'secret'\n$x", ["it's", "a  b", "$(touch x)", "two\nlines", ""]
    command = ["--time", "10m", "--secret", "WORD", "-o", ".", "--", "sh", "go", *words]
    ranks, *places = zip(
        *map(str.split, terminal.jg("run", *options.split(), *command, code=7).stdout.splitlines()), strict=True
    )
    assert sorted(map(int, ranks)) == list(range(tasks))
    assert [len(set(each)) for each in places] == [2] * len(places)
    assert (terminal.folder / f"args.{tasks - 1}").read_text() == "".join(
        f"[{each}]" for each in [terminal.env["WORD"], *words]
    )


def test_a_run_starts_once_on_each_node_even_if_it_gets_more_cpus_than_it_asked_for(terminal, clusters):
    partitions = "for name in $(sinfo -ho %R); do scontrol update partition=$name OverSubscribe={}; done"
    ask(clusters["slurm"], partitions.format("EXCLUSIVE"))
    try:
        done = terminal.jg("run", "--gpus", "4", "--nodes", "2", "--cpus", "4", "--", "printenv", "SLURM_PROCID")
    finally:
        ask(clusters["slurm"], partitions.format("NO"))
    assert sorted(done.stdout.split()) == ["0", "1"]


@pytest.mark.parametrize("account", ["sge"], indirect=True)
def test_a_run_that_is_resubmitted_with_gpus_for_two_nodes_runs_on_both(terminal, account):
    script = "echo $HOSTNAME"
    first = terminal.jg("run", *GPU, "--detach", "--hold", "--", "sh", "-c", script).stdout.strip()
    second = terminal.jg("resubmit", first, "--replace", "--gpus", "8").stdout.strip()
    terminal.jg("release", second)
    assert len(set(terminal.jg("logs", "-f", second).stdout.split())) == 2


@pytest.mark.parametrize("account", ["sge"], indirect=True)
def test_srun_on_grid_engine_passes_a_signal_to_the_other_node(account):
    task = 'trap "echo got $SLURM_NODEID; exit 3" USR1; : >up.$SLURM_NODEID; while :; do sleep 0.1; done'
    script = f"srun sh -c '{task}' & until [ -e up.0 -a -e up.1 ]; do sleep 0.1; done; kill -USR1 $!; wait $!"
    job = account.run(script, {"gpus": 8, "nodes": 2, "walltime": "10m"})
    assert (sorted(job["stdout"].splitlines()), job["exit_code"]) == (["got 0", "got 1"], 3)


@pytest.mark.parametrize("account", ["sge"], indirect=True)
def test_a_run_starts_nowhere_if_grid_engine_lets_no_task_start_on_the_other_node(terminal, account, clusters):
    ask(clusters["sge"], "qconf -mattr pe control_slaves FALSE mpi")
    try:
        done = terminal.jg("run", "--gpus", "8", "--nodes", "2", "--time", "10m", "--", "echo", "ran", code=1)
    finally:
        ask(clusters["sge"], "qconf -mattr pe control_slaves TRUE mpi")
    assert (done.stdout, "control_slaves" in done.stderr) == ("", True)
