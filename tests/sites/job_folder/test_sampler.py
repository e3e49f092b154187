"""The wrapper's sampler, run by bash as on a node, with stand-ins for the GPUs' tools."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from jobs.usage.statistics import figures_of
from sites.job_folder.attempts import WRAPPER, wrapper_file
from sites.job_folder.launch import launch_file
from sites.job_folder.samples import GpuError, read_samples, samples_code
from sites.schedulers.registry import SCHEDULERS
from sites.specs.verdict import Launch, Placement
from tests.support import gpu_tools
from tests.support.waiting import eventually

FUNCTIONS = WRAPPER.partition("# The only script")[0]
# jg_sample's own pauses and clock give way to these, so that a round takes no time.
QUICKLY = """
read() {{ [ "$1" = -rt ] || builtin read "$@"; }}
jg_clock() {{ ((now = calls++ * {ticks}, calls <= {rounds} + 1)); }}
jg_folder=$PWD jg_interval={interval} JOBGATE_RUN_ID=$PWD
"""
HANG = "echo $$ >>hung; exec sleep 600"


def in_folder(folder, *, is_array=False):
    code = samples_code(is_array=is_array, has_gpus=True)
    return read_samples(subprocess.run(["bash", "-c", code], cwd=folder, capture_output=True, text=True).stdout)


def sampled(folder, monitor, gpus, settings, *, rounds=1, ticks=1000, interval=10, **tools):
    code = FUNCTIONS + QUICKLY.format(rounds=rounds, ticks=ticks, interval=interval)
    code += f"jg_monitor={monitor} jg_gpus={gpus} jg_nodes=1 jg_root=$PWD; set -a; {settings}\nset +a; (jg_sample)"
    path = f"{gpu_tools.install(folder / 'bin', **tools)}:{os.defpath}"
    subprocess.run(["bash", "-c", code], cwd=folder, env={"PATH": path}, capture_output=True, start_new_session=True)
    return in_folder(folder)


def cards_in(samples):
    run = samples.runs[None]
    cards = sorted(card.peak_mib // 1024 - 1 for card in run.cards)
    assert sorted(card.busy / run.gpu_ticks for card in run.cards) == [10 * card + 5 for card in cards]
    assert all(card.total_mib == 32768 for card in run.cards)
    return cards or run.gpu_state


@pytest.mark.parametrize("monitor", ["nvidia", "dcgm"])
@pytest.mark.parametrize(
    ("gpus", "settings", "expected"),
    [
        (3, "CUDA_VISIBLE_DEVICES=2,0,6", [0, 2, 6]),
        (2, "CUDA_VISIBLE_DEVICES=GPU-5abcdef0-1111-2222-3333-444455556666,GPU-3abc", [3, 5]),
        (2, "CUDA_VISIBLE_DEVICES=0,1 VISIBLE='4 6'", [4, 6]),
        (2, "CUDA_VISIBLE_DEVICES=4,6 VISIBLE='4 6'", [4, 6]),
        (1, "VISIBLE=3", [3]),
        (1, "CUDA_VISIBLE_DEVICES=1 OTHER=2 CUDA_DEVICE_ORDER=PCI_BUS_ID", [1]),
        (4, "CUDA_VISIBLE_DEVICES=1,2 jg_nodes=2", [1, 2]),
        (1, "CUDA_VISIBLE_DEVICES=1 OTHER=2", "unsure"),
        (1, "", "unsure"),
        (8, "jg_nodes=2", "unsure"),
        (1, "CUDA_VISIBLE_DEVICES= VISIBLE=3", "unsure"),
        (1, "CUDA_VISIBLE_DEVICES=0,1,2,3", "unsure"),
        (2, "CUDA_VISIBLE_DEVICES=1,9", "unsure"),
        (1, "CUDA_VISIBLE_DEVICES=GPU-", "unsure"),
        (1, "CUDA_VISIBLE_DEVICES=MIG-3abcdef0 VISIBLE=3", "unsure"),
    ],
)
def test_only_the_jobs_own_nvidia_cards_are_read(tmp_path, monitor, gpus, settings, expected):
    assert cards_in(sampled(tmp_path, monitor, gpus, settings)) == expected
    calls = (tmp_path / "bin/calls").read_text()
    assert ("dmon" in calls or "utilization" in calls) == (expected != "unsure")
    assert "group" not in calls  # nothing is made that would have to be deleted


@pytest.mark.parametrize(
    ("gpus", "settings", "visible", "expected"),
    [
        (2, "ROCR_VISIBLE_DEVICES=1,2 CUDA_VISIBLE_DEVICES=0,1", range(8), [1, 2]),
        (1, "HIP_VISIBLE_DEVICES=5", range(8), [5]),
        (1, "ROCR_VISIBLE_DEVICES=GPU-f000000000000006", range(8), [6]),
        (2, "ROCR_VISIBLE_DEVICES=0,1", [3, 6], [3, 6]),
        (1, "", range(8), "unsure"),
        (1, "ROCR_VISIBLE_DEVICES=0", [], "unsure"),
    ],
)
@pytest.mark.parametrize("tools", [{}, {"rocm_smi": None, "amd_smi": gpu_tools.AMD_SMI}], ids=["rocm-smi", "amd-smi"])
def test_only_the_jobs_own_amd_cards_are_read(tmp_path, gpus, settings, visible, expected, tools):
    assert cards_in(sampled(gpu_tools.amd_node(tmp_path, visible), "amd", gpus, settings, **tools)) == expected


@pytest.mark.parametrize(
    ("monitor", "settings", "tools", "expected"),
    [
        ("", "", {}, "off"),
        ("dcgm", "", {"dcgmi": None}, "missing"),
        ("dcgm", "", {"dcgmi": "echo 'Error: unable to establish a connection'; exit 255"}, "silent"),
        ("nvidia", "", {"nvidia_smi": "echo 'Failed to initialize NVML: Unknown Error'; exit 18"}, "silent"),
        ("nvidia", "", {"nvidia_smi": "yes"}, "silent"),
        ("nvidia", "PERCENT='[N/A]'", {}, "silent"),
    ],
)
def test_a_tool_that_fails_gives_no_figure(tmp_path, monitor, settings, tools, expected):
    assert cards_in(sampled(tmp_path, monitor, 1, f"CUDA_VISIBLE_DEVICES=0 {settings}", **tools)) == expected


def is_gone(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    return True


def test_a_tool_that_hangs_is_ended_and_one_that_fails_is_asked_ever_more_rarely(tmp_path):
    assert cards_in(sampled(tmp_path, "nvidia", 1, "", interval=1, nvidia_smi=HANG)) == "silent"
    eventually(lambda: is_gone((tmp_path / "hung").read_text().strip()))
    (tmp_path / "bin/calls").unlink()
    sampled(tmp_path, "nvidia", 1, "", rounds=16, nvidia_smi="exit 1")
    assert len((tmp_path / "bin/calls").read_text().splitlines()) == 5


def test_the_samples_of_a_job_of_weeks_stay_small_and_keep_its_peak(tmp_path):
    fake = "jg_sample_processes() { ((cpu = 2 * now, memory = (rounds == 77 ? 900 : 100) << 10)); }"
    samples = sampled(tmp_path, "", 0, fake, rounds=400, ticks=600_000)
    points = figures_of(samples, tasks=[], gpus=0).points
    assert (tmp_path / "use").stat().st_size < 6000
    assert 60 <= len(points) <= 120
    assert points[-1].seconds == 400 * 6000
    assert {point.cpus_busy for point in points} == {2}
    assert sorted(point.memory_mib for point in points)[-2:] == [100, 900]


def test_rounds_get_rarer_when_they_cost_more(tmp_path):
    costly = 'jg_stat() { spent=$((rounds * 30)); }; read() { echo "$2" >>pauses; }; jg_sample_processes() { :; }'
    sampled(tmp_path, "", 0, costly, rounds=1)
    assert (tmp_path / "pauses").read_text().split() == ["10", "50"]  # 0.3 s are 0.5% of 10 s and 50 s


@pytest.fixture
def start(tmp_path):
    """Start the whole wrapper in a session of its own. A script can wait on the pipe `go`."""
    started = []
    os.mkfifo(tmp_path / "go")

    def run(script, **tools):
        before = [f"PATH={gpu_tools.install(tmp_path / 'bin', **tools)}:$PATH"]
        launch = Launch("job", script, before=before, gpu_monitor="nvidia-smi", sample_seconds=1)
        placement = Placement("site", None, None, 1, 1, 1, None, 600, "")
        settings = launch_file(launch, placement, job_id=str(tmp_path), workspace=str(tmp_path), has_secrets=False)
        (tmp_path / "launch").write_text(settings)
        (tmp_path / "script").write_text(script)
        (tmp_path / "wrapper").write_text(wrapper_file(SCHEDULERS["sge"], str(tmp_path), []))
        env = {"PATH": os.defpath, "HOME": str(tmp_path), "JOB_ID": "7", "CUDA_VISIBLE_DEVICES": "2"}
        started.append(subprocess.Popen(["bash", tmp_path / "wrapper"], env=env, start_new_session=True))
        return started[-1]

    yield run
    with suppress(ProcessLookupError):
        os.killpg(started[-1].pid, signal.SIGKILL)
    started[-1].wait()


def test_a_job_gets_its_signal_once_and_ends_while_the_tool_still_hangs(tmp_path, start):
    # It leaves its process group, so that nothing ends it: as one that a driver holds.
    stuck = f"setsid bash -c 'echo $$ >>{tmp_path}/hung; exec sleep 100'"
    wrapper = start("#!/bin/bash\ntrap 'echo saved; exit 3' USR1\n: >up\nwhile :; do sleep 0.2; done", nvidia_smi=stuck)
    hung = tmp_path / "hung"
    try:
        eventually(lambda: (tmp_path / "up").exists() and hung.exists() and hung.read_text())
        wrapper.send_signal(signal.SIGWINCH)
        eventually(lambda: "WINCH" in (tmp_path / "status").read_text())
        wrapper.send_signal(signal.SIGUSR1)
        assert wrapper.wait(60) == 3
        assert not is_gone(hung.read_text().split()[0])
    finally:
        for pid in hung.read_text().split():
            os.kill(int(pid), signal.SIGKILL)
    assert ((tmp_path / "stdout").read_text(), (tmp_path / "stderr").read_text()) == ("saved\n", "")


def test_a_signal_that_comes_with_the_scripts_end_does_not_hang_the_wrapper(tmp_path, start):
    """It is a race in bash, which a wrapper loses more often the later it gets the processor."""
    for _ in range(30):
        wrapper = start("#!/bin/bash\ntrap 'exit 3' USR1\n: >up\nwhile :; do sleep 0.1; done")
        eventually((tmp_path / "up").exists, every=0.02)
        os.setpriority(os.PRIO_PROCESS, wrapper.pid, 10)
        os.killpg(wrapper.pid, signal.SIGUSR1)
        assert wrapper.wait(60) == 3
        for name in ("up", "status"):
            (tmp_path / name).unlink()


def test_processes_count_outside_the_tree_and_after_their_end_but_a_neighbours_do_not(tmp_path, start):
    work = "import time; x = b'x' * (80 << 20)\nwhile time.process_time() < 0.4: pass\nopen('go').read()"
    neighbour = subprocess.Popen([sys.executable, "-c", "x = b'x' * (200 << 20); input()"], stdin=subprocess.PIPE)
    wrapper = start(f"#!/bin/bash\ntrap '' USR1\n(setsid {sys.executable} -c \"{work}\" &)\nsleep 600")

    def latest():
        return in_folder(tmp_path).runs.get(None)

    try:
        busy = eventually(lambda: (run := latest()) and run.cpu_ticks >= 38 and run.peak_mib >= 80 and run, every=0.5)
    finally:
        neighbour.communicate(b"\n")
        (tmp_path / "go").write_text("\n")
    os.killpg(wrapper.pid, signal.SIGUSR1)  # a warning to all of the job's processes
    eventually(lambda: latest().rounds > busy.rounds + 1, every=0.5)
    os.killpg(wrapper.pid, signal.SIGKILL)
    assert busy.cpu_ticks <= latest().cpu_ticks < 75
    assert latest().peak_mib < 200
    assert cards_in(in_folder(tmp_path)) == [2]


GOOD = "use 3 3000 1500 900 read 3000 150000:5000:32768;\n"


@pytest.mark.parametrize(
    "text",
    [
        GOOD.replace(";", ""),
        GOOD.replace("150000", "300001"),
        GOOD.replace("5000:", "40000:"),
        GOOD.replace("3 3000", "3 0"),
        GOOD.replace("900", "9" * 400),
        GOOD.replace("900", "-900"),
        "use " + "x" * 100_000 + "\n" + GOOD,
    ],
    ids=range(7),
)
def test_what_is_malformed_or_impossible_is_not_a_measurement(tmp_path, text):
    (tmp_path / "use").write_text(GOOD)
    assert in_folder(tmp_path).runs
    (tmp_path / "use").write_text(text)
    assert not in_folder(tmp_path).runs


def test_pipes_in_the_folder_do_not_hold_up_the_reading_and_errors_are_found_above_a_long_trace(tmp_path):
    for name in ("use", "use.1", "stdout", "stdout.2"):
        os.mkfifo(tmp_path / name)
    (tmp_path / "use.2").write_text(GOOD)
    (tmp_path / "status.2").write_text("ended 1798220132 1\n")
    (tmp_path / "stderr").write_text("torch.OutOfMemoryError: CUDA out of memory. Tried\n" + "  File x\n" * 2000)
    (tmp_path / "stderr.2").write_text("CUDA error: no kernel image is available for execution on the device\n")
    assert in_folder(tmp_path).errors == {GpuError.MEMORY: None}
    array = in_folder(tmp_path, is_array=True)
    assert (list(array.runs), array.errors) == ([2], {GpuError.NO_KERNEL: 2})


def test_a_new_start_does_not_keep_the_samples_of_the_one_before(tmp_path, start):
    (tmp_path / "use").write_text(GOOD)
    assert start("#!/bin/bash\ntrue").wait(60) == 0
    assert GOOD not in (tmp_path / "use").read_text()
