"""A batch on the login host's side. `echo` stands where the submit command would."""

import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

import pytest

from sites.job_folder.attempts import Progress, batch_prelude, create_markers_ahead, read_attempt, submit_command
from sites.schedulers.records import Result
from sites.schedulers.registry import SCHEDULERS
from sites.ssh.framing import FIXED_COMMAND, Frame

SLURM = SCHEDULERS["slurm"]


@pytest.fixture
def folders(tmp_path):
    return [f"{tmp_path}/it's é/jobs/{uuid4()}" for _ in range(30)]


def start(folders, *, late_from=None, text="true"):
    command = ["sh", "-c", "echo >>ran; echo 7"]
    steps = {
        folder: ("SECONDS=5; " * (place == late_from))
        + submit_command(folder, 1, script=text, launch=text, secrets=text, own_ids=[], command=command)
        for place, folder in enumerate(folders)
    }
    frame = Frame(steps, f"{batch_prelude(SLURM, folders)}\n{create_markers_ahead(dict.fromkeys(folders, 1))}")
    with TemporaryFile() as script:
        script.write(frame.script)
        script.seek(0)
        process = subprocess.Popen(shlex.split(FIXED_COMMAND), stdin=script, stdout=subprocess.PIPE)
    return lambda: [read_attempt(SLURM, each).progress for each in frame.read(process.communicate()[0]).values()]


def runs(folders):
    return [subprocess.run(["cat", f"{folder}/ran"], capture_output=True).stdout.count(b"\n") for folder in folders]


def test_of_several_senders_at_once_one_submits_each_job(folders):
    for finish in [start(order) for order in (folders, folders[::-1], folders[:5], folders)]:
        assert set(finish()) == {Progress.STARTED}
    assert runs(folders) == [1] * 30


def test_jobs_that_a_slow_batch_leaves_can_be_sent_again(folders):
    assert start(folders, late_from=10)() == [Progress.STARTED] * 10 + [Progress.SKIPPED] * 20
    assert runs(folders) == [1] * 10 + [0] * 20
    start(folders)()
    assert runs(folders) == [1] * 30


def test_a_batch_that_is_late_from_its_start_still_sends_one_job(folders):
    assert start(folders, late_from=0)() == [Progress.STARTED] + [Progress.SKIPPED] * 29


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize(
    "piece", ["'", "'7 \\c \\0047 \\\\' \\u00e9 é✓ %s $x `y` \x01\x7f\r\n\\"], ids=["quotes", "escapes"]
)
def test_a_mebibyte_of_any_text_arrives_as_it_is(folders, monkeypatch, locale, piece):
    monkeypatch.setenv("LC_ALL", locale)
    text = piece * (2**20 // len(piece))
    assert start(folders[:1], text=text)() == [Progress.STARTED]
    assert {Path(folders[0], name).read_bytes() for name in ("script", "launch", "secrets")} == {text.encode()}


def test_a_command_that_was_killed_too_late_to_rule_out_a_retry_is_not_taken_for_unsent(folders):
    notice = "sbatch: error: Slurm temporarily unable to accept job, sleeping and retrying"
    command = ["sh", "-c", f"sleep 1; echo '{notice}' >&2; sleep 30; echo >>ran"]
    step = submit_command(folders[0], 1, script="", launch="", secrets="", own_ids=[], command=command)
    frame = Frame({"job": step}, batch_prelude(SLURM, folders[:1]))
    output = subprocess.run(shlex.split(FIXED_COMMAND), input=frame.script, capture_output=True).stdout
    receipt = read_attempt(SLURM, frame.read(output)["job"]).receipt
    assert (receipt.result, receipt.is_queue_full, runs(folders[:1])) == (Result.UNKNOWN, True, [0])
