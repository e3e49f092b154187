"""A script written for one scheduler, on a site that runs the other."""

import os
import signal
import subprocess
from contextlib import suppress

import pytest

from tests.sites.checking import accepted, check, codes, qsub, sbatch
from tests.support.waiting import eventually


def start(launch, folder, **env):
    """Run the script with what it was supplied, and the variables that the site's own scheduler sets."""
    for name, text in {"script": launch.script, **launch.commands}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    env |= {"PATH": f"{folder}:/usr/bin:/bin", "JOBGATE_JOB_NAME": launch.name, "jg_submit_dir": "/work space"}
    command = ["bash", "-c", "\n".join([*launch.before, "exec ./script"])]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def lines_of(verdict, code):
    return [warning.line for warning in verdict.warnings if warning.code == code]


def test_a_slurm_script_keeps_its_resources_on_grid_engine():
    verdict = accepted(
        "wynton", sbatch("--gres=gpu:2 -c 8 --mem=20G -t 90 --signal=B:USR1@60", "-p theirs --hint=multithread")
    )
    assert " ".join(verdict.directives) == "-q gpu.q -pe smp 2 -l h_rt=01:30:00 -l mem_free=10G -l s_rt=01:29:00"
    assert lines_of(verdict, "not_translated") == [3, 3]
    assert "script_translated" in codes(verdict.warnings)


@pytest.mark.parametrize("gpu", ["-l gpu=1", "-l gpu=true", "-l gpu", "-l gpu_card=1", "-l nvidia_v100=1", "-q gpu.q"])
def test_a_grid_engine_script_keeps_its_resources_on_slurm(gpu):
    verdict = accepted("magdeburg", qsub(gpu, "-pe threads 4 -l h_vmem=2G,h_rt=1:00:00 -notify"))
    assert " ".join(verdict.directives) == (
        "--partition=gpu --gres=gpu:v100:1 --nodes=1 --cpus-per-task=4 --mem=8G --time=01:00:00 --signal=B:USR2@60"
    )


def test_a_model_that_the_site_lacks_is_not_swapped_for_another():
    assert codes(check("magdeburg", qsub("-l nvidia_k20")).errors) == ["no_matching_gpu"]
    assert "gpu_unverified" in codes(accepted("wynton", sbatch("--gres=gpu:v100:1 -t 5")).warnings)


def test_slurms_variables_are_supplied(tmp_path):
    body = 'echo "$SLURM_JOB_ID|$SLURM_JOB_NAME|$SLURM_CPUS_PER_TASK|$SLURM_GPUS_ON_NODE|$SLURM_SUBMIT_DIR"'
    verdict = accepted("wynton", sbatch("-G2 -c3 -t5 -J 'a b' -D \"it's\"", body=body))
    assert start(verdict.launch, tmp_path, JOB_ID="7").stdout == "7|a b|3|2|/work space\n"
    assert lines_of(verdict, "not_translated") == []


def test_grid_engines_variables_are_supplied(tmp_path):
    verdict = accepted("toronto", qsub("-pe smp 4 -t 2-6:2", body="echo $JOB_ID $NSLOTS $SGE_TASK_ID $SGE_TASK_LAST"))
    done = start(verdict.launch, tmp_path, SLURM_JOB_ID="9", SLURM_ARRAY_JOB_ID="8", JOBGATE_TASK_ID="4")
    assert done.stdout == "8 4 4 6\n"


def test_an_array_that_grid_engine_cannot_number_keeps_its_own_ids(tmp_path):
    launch = accepted("manchester", sbatch("-a 0,1,7", body="echo $SLURM_ARRAY_TASK_ID")).launch
    assert (launch.tasks, launch.renumbered) == ([0, 1, 7], True)
    assert [start(launch, tmp_path, JOBGATE_TASK_ID=task).stdout for task in "017"] == ["0\n", "1\n", "7\n"]


@pytest.mark.parametrize(
    ("command", "output", "status"),
    [
        ("srun printenv SLURM_PROCID", ["0", "1"], 0),
        ("srun -u -N 1 -n1 --gres gpu:1 --cpu-bind=none -l echo -n 'a  b'", ["a  b"], 0),
        ("srun --ntasks=3 bash -c 'exit $SLURM_PROCID'", [], 2),
    ],
)
def test_srun_is_supplied(tmp_path, command, output, status):
    done = start(accepted("manchester", sbatch("-n 2", body=command)).launch, tmp_path)
    assert (sorted(done.stdout.splitlines()), done.returncode) == (output, status)


def test_srun_passes_a_signal_on_and_keeps_the_status_with_which_it_ends_the_tasks(tmp_path):
    """The signal reaches srun and the tasks together, which is a race in bash."""
    srun = accepted("manchester", "srun true").launch.commands["srun"]
    task = "trap 'exit 3' USR1; : >$0.$SLURM_PROCID; while :; do sleep 0.05; done"
    for turn, send in enumerate([os.kill, *[os.killpg] * 10]):
        command = ["nice", "bash", "-c", srun, "srun", "-n2", "bash", "-c", task, tmp_path / str(turn)]
        process = subprocess.Popen(command, start_new_session=True)
        try:
            eventually(lambda turn=turn: len(list(tmp_path.glob(f"{turn}.*"))) == 2, every=0.02)
            send(process.pid, signal.SIGUSR1)
            assert process.wait(30) == 3
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_srun_is_supplied_to_a_script_without_directives_too():
    assert "srun" in accepted("manchester", "srun ./train").launch.commands


def test_what_cannot_be_supplied_is_named_by_line():
    slurm = accepted("manchester", sbatch("-t 5", body="echo $SLURM_JOB_ID\necho $SLURM_TOPOLOGY_ADDR\nsbatch next.sh"))
    assert lines_of(slurm, "not_translated") == [4, 5]
    assert lines_of(accepted("toronto", qsub("-cwd", body="cat $PE_HOSTFILE")), "not_translated") == [3]


def test_a_script_for_both_schedulers_is_left_to_tell_them_apart():
    verdict = accepted("manchester", '#SBATCH -t 5\n#$ -cwd\n[ "$SLURM_JOB_ID" ] && srun true')
    assert (verdict.launch.before, verdict.launch.commands) == ([], {})


def test_a_ban_on_requeueing_carries_over():
    assert "-r n" in accepted("wynton", sbatch("--gres=gpu:1 -t 5 --no-requeue")).directives
    assert "--no-requeue" in accepted("magdeburg", qsub("-l gpu=1 -r n")).directives
