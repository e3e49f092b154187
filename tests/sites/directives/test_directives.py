"""What directives mean beyond resources, which are compared with the real schedulers."""

import json
import shlex
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sites.schedulers.gridengine.directives import option_tables as qsub_options
from sites.schedulers.slurm.directives import option_tables as sbatch_options
from sites.specs.diagnostics import MAX_PER_CODE
from sites.specs.job import MAX_SCRIPT_BYTES
from tests.sites.checking import accepted, check, codes, qsub, sbatch

WORKSPACE = "/home/svc/jobgate/0a1b/workspace"


def slurm(*lines, **fields):
    return check("toronto", sbatch(*lines), fields=fields)


def sge(*lines, **fields):
    return check("wynton", qsub("-l h_rt=600", *lines), fields=fields)


@pytest.mark.parametrize("table", [sbatch_options, qsub_options])
def test_no_option_is_in_two_tables(table):
    names = [*table.UNDERSTOOD, *table.HARMLESS, *table.REFUSED]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    "name", sorted({*sbatch_options.UNDERSTOOD, *sbatch_options.HARMLESS, *sbatch_options.REFUSED} - {"ignore-pbs"})
)
def test_no_option_of_sbatch_is_dropped_silently(name):
    value = {"export": "A=1", "open-mode": "append", "gres": "gpu", "mail-type": "END"}.get(name, "2")
    option = f"--{name}" if name in sbatch_options.WITHOUT_VALUE else f"--{name}={value}"
    context = "--gres=gpu:1" if name.endswith("per-gpu") else "--export=ALL"
    verdict = slurm(context, option)
    assert verdict != slurm(context)
    if name in sbatch_options.REFUSED:
        assert [(error.code, error.line) for error in verdict.errors] == [("option_refused", 3)]


# These only undo or qualify another option, or say what holds anyway.
@pytest.mark.parametrize(
    "name",
    sorted({*qsub_options.UNDERSTOOD, *qsub_options.HARMLESS, *qsub_options.REFUSED} - {"-cwd", "-hard", "-soft"}),
)
def test_no_option_of_qsub_is_dropped_silently(name):
    value = {"-pe": "smp 2", "-S": "/bin/zsh", "-m": "e"}.get(name, "1" * qsub_options.UNDERSTOOD.get(name, 1))
    assert sge("-t 1-3", f"{name} {value}") != sge("-t 1-3")


@pytest.mark.parametrize(
    ("verdict", "directive"),
    [
        (slurm("--signal=B:USR1@120"), "--signal=B:USR1@120"),
        (slurm("-x 'node[1-3]'"), "--exclude='node[1-3]'"),
        (slurm("--requeue"), "--requeue"),
        (slurm("-a 0-15:4%2"), "--array=0-12:4%2"),
        (slurm("-C 'GeForce_RTX_2080|GeForce_GTX_1080'"), "--constraint='GeForce_RTX_2080|GeForce_GTX_1080'"),
        (slurm("-n2 --gpus-per-task=1"), "--gpus-per-task=1"),
        (slurm("--wckey=''"), "--wckey=''"),
        (slurm("--exclusive=user"), "--exclusive=user"),
        (slurm("-w node[1-2],big"), "--nodes=3"),
        (sge("-js 0"), "-js 0"),
        (sge("-A thesis"), "-A thesis"),
        (slurm("--gres=gpu:1,gpumem:10g"), "--constraint=GeForce_GTX_1080_Ti"),
        (sge("-notify"), "-notify"),
        (sge("-tc 2", "-t 1:500"), "-tc 2"),
        (sge("-q gpu.q -l h=!bad*", modules=["cuda/7.5"]), "-l h='!bad*&!qb3-atgpu*'"),
        (sge("-l s_rt=500"), "-l s_rt=500"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_option_reaches_the_scheduler(verdict, directive):
    assert directive in verdict.directives


@pytest.mark.parametrize(
    ("verdict", "code", "says"),
    [
        (slurm("--nice=-5"), "option_refused", "--nice=-5"),
        (slurm("-w /etc/hosts"), "invalid_value", "list of nodes"),
        (slurm("-w n[1-999999][1-999999]"), "invalid_value", "10000 nodes"),
        (slurm("-B " + ":".join(["999"] * 120), "-p cpunodes"), "option_refused", "--extra-node-info"),
        (slurm("--exclusive=topo"), "option_refused", "does not get"),
        (slurm("--gres=nvme:100"), "unknown_option", "'nvme'"),
        (slurm("-d singleton,afterok:1"), "option_refused", "depends_on"),
        (slurm("--container-image=x"), "unknown_option", "--container-image"),
        (slurm("-N 1 -n 8 --ntasks-per-node=4"), "conflicting_options", "2 nodes"),
        (slurm("-N 1 --gres=gpu:1 --gpus=2 -p smallgpunodes"), "conflicting_options", "number of nodes"),
        (check("toronto", "#SBATCH -t 5\ntrue\n#PBS -l ncpus=4"), "option_refused", "--ignore-pbs"),
        (check("toronto", "#BSUB -n 4\ntrue"), "option_refused", "#BSUB"),
        (sge("-js 100"), "option_refused", "-js 100"),
        (slurm("--exclude=/etc/passwd"), "option_refused", "--exclude"),
        (slurm("hetjob"), "option_refused", "several parts"),
        (slurm("-d afterok:1"), "option_refused", "depends_on"),
        (slurm("--walltime=10"), "unknown_option", "--time"),
        (slurm("-C GeForce_GTX_1070"), "unknown_option", "GeForce_GTX_1080"),
        (slurm("--gres=gpu:$N"), "invalid_value", "not expanded"),
        (slurm("\u2013-mem=4G"), "invalid_value", "U+2013"),
        (slurm("--gres=rtx2060:1"), "invalid_value", "gpu:TYPE:2"),
        (slurm("-e logs/../../out"), "path_outside_workspace", "outside"),
        (slurm("-o %x/out", name=".."), "path_outside_workspace", "outside"),
        (slurm("-D ~/project"), "path_outside_workspace", "'project'"),
        (slurm("-D runs/$USER"), "invalid_value", "$USER"),
        (slurm(workdir="a/../.."), "path_outside_workspace", "outside"),
        (sge("-p 100"), "option_refused", "-p 100"),
        (sge("-b y"), "option_refused", "script"),
        (sge("-l walltime=1:00:00"), "unknown_option", "h_rt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_directive_is_refused_with_its_cause(verdict, code, says):
    assert codes(verdict.errors) == [code]
    assert says in str(verdict.errors[0])


@pytest.mark.parametrize(
    ("site", "script", "line"),
    [
        ("toronto", "#!/bin/bash\nset -e\n#SBATCH -c 4\n", 3),
        ("toronto", "#!/bin/bash\n #SBATCH -c 4\n", 2),
        ("manchester", "#!/bin/bash\n#PBS -l ncpus=4\n", 2),
        ("toronto", "true\n" * 101 + "#PBS -l ncpus=4\n", 102),
        ("toronto", "#SBATCH -t 5\n#$ -pe smp 4\n", 2),
        ("toronto", sbatch("-N 1-2"), 2),
        ("manchester", "#SBATCH -c 4\n#$ -cwd\n", 1),
        ("manchester", qsub("-cwd", "pe smp.pe 4"), 3),
        ("manchester", qsub("-soft -l nvidia_k20"), 2),
        ("manchester", qsub("-pe smp.pe 1-4"), 2),
        ("manchester", qsub("-S /bin/sh"), 2),
    ],
    ids=lambda value: value[-40:] if isinstance(value, str) else value,
)
def test_a_directive_without_effect_is_pointed_out(site, script, line):
    verdict = accepted(site, script)
    assert [(warning.code, warning.line) for warning in verdict.warnings] == [("directive_ignored", line)]
    assert (verdict.placement.cpus, verdict.placement.gpus) == (1, 0)


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        (slurm("-J a/{b} -D runs -o %x-%4j.%%"), {"stdout": "runs/a_{{b}}-{job_id:04d}.%", "join_output": True}),
        (slurm("-a 1-2 -o %A_%a -e err"), {"stdout": "{array_id}_{task_id}", "stderr": "err", "join_output": False}),
        (slurm("-o log -e ./log"), {"stdout": "log", "stderr": None, "join_output": True}),
        (slurm("-o /dev/null -e err"), {"stdout": None, "stderr": "err"}),
        (slurm("-J old -D old -o %x", name="new", workdir="w"), {"submit_dir": "w", "stdout": "w/old/new"}),
        (slurm("-D /scratch/me", workdir="w"), {"submit_dir": "w", "workdir": "w"}),
        (slurm("-t 5"), {"stdout": "slurm-{job_id}.out", "stderr": None, "join_output": True}),
        (slurm("-a 1-2 -e err"), {"stdout": "slurm-{array_id}_{task_id}.out", "join_output": False}),
        (slurm(r"-a 1-2 -i /data/%2b.in -o 'a\\%j'"), {"stdin": "/data/{task_digit:02d}.in", "stdout": "a%j"}),
        (sge("-N run -t 1-2 -i ~/in"), {"stdin": "{home}/in", "stderr": "run.e{array_id}.{task_id}"}),
        (check("toronto", "true"), {"stdout": None, "stderr": None, "join_output": False}),
        (slurm("--mail-type=BEGIN --mail-type=fail -H"), {"notify": ["start", "fail"], "hold": True}),
        (slurm("--export=ALL,A=1,B='x y'", env={"A": "2"}), {"env": {"A": "2", "B": "x y"}}),
        (sge("-N run -o logs/ -e $JOB_NAME.$TASK_ID"), {"stdout": "logs/run.o{array_id}", "stderr": "run.{task_id}"}),
        (sge("-j y -o out -e err"), {"stdout": "out", "stderr": None, "join_output": True, "append_output": True}),
        (sge("-m b", "-m ea -v A=1,B=2 -wd sub"), {"notify": ["start", "end", "fail"], "env": {"A": "1", "B": "2"}}),
        (slurm("-t 5", script_name="train.sh"), {"name": "train.sh"}),
        (slurm("-J fit", script_name="train.sh"), {"name": "fit"}),
        (sge("-N old", "-clear -l h_rt=5"), {"name": "job"}),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "",
)
def test_the_wrapper_learns_what_the_author_meant(verdict, expected):
    assert {name: getattr(verdict.launch, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("site", "script", "stdout", "is_moved"),
    [
        ("toronto", sbatch(f"-D sub -o {WORKSPACE}/logs/%j"), "logs/{job_id}", False),
        ("toronto", sbatch(f"-D {WORKSPACE}/sub -o out"), "sub/out", False),
        ("toronto", sbatch("-o /home/%u/jobgate/0a1b/workspace/out"), "out", False),
        ("manchester", qsub("-N run -o $HOME/jobgate/0a1b/workspace"), "run.o{array_id}", False),
        ("manchester", qsub("-N run -o node1:~/jobgate/0a1b/workspace/logs/"), "logs/run.o{array_id}", False),
        ("toronto", sbatch("-D sub -o /scratch/me/results.csv"), "sub/slurm-{job_id}.out", True),
        ("toronto", sbatch(f"-o {WORKSPACE}2/out"), "slurm-{job_id}.out", True),
        ("toronto", sbatch(f"-o {WORKSPACE}/../../other/workspace/out"), "slurm-{job_id}.out", True),
        ("manchester", qsub("-N run -o $HOME/logs/"), "run.o{array_id}", True),
    ],
)
def test_an_absolute_log_is_used_inside_the_workspace_and_moved_there_from_outside(site, script, stdout, is_moved):
    verdict = accepted(site, script, workspace=WORKSPACE)
    assert verdict.launch.stdout == stdout
    assert [(each.code, each.line) for each in verdict.warnings] == ([("log_moved", 2)] if is_moved else [])


def test_pbs_lines_are_no_obstacle_once_sbatch_is_told_to_ignore_them():
    assert accepted("toronto", "#SBATCH --ignore-pbs\n#PBS -l ncpus=4\ntrue").warnings == []


def test_the_requests_resources_win_and_amounts_per_cpu_follow_them():
    script = sbatch("--gres=gpu:4 -c 2 --mem-per-cpu=1G -t 10")
    placement = accepted("magdeburg", script, gpus=1, cpus=8).placement
    assert (placement.gpus, placement.cpus, placement.memory_mib, placement.walltime_seconds) == (1, 8, 8192, 600)


@pytest.mark.parametrize("saved", ["\ufeff{}", "\n\n{}", "{}\n\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_script_reads_the_same_however_it_was_saved(saved, line_end):
    script = sbatch("-G2 -t 1-0")
    verdict = accepted("magdeburg", saved.format(script).replace("\n", line_end))
    assert verdict.directives == accepted("magdeburg", script).directives
    assert verdict.launch.script.rstrip("\n") == script.rstrip("\n")


@pytest.mark.parametrize(
    ("script", "shebang"),
    [
        ("true", "#!/bin/bash"),
        ("#!/bin/bash -l\ntrue", "#!/bin/bash -l"),
        ("#$ -S /bin/tcsh\ntrue", "#!/bin/tcsh"),
        ("#!/bin/sh\n#$ -S /bin/bash\ntrue", "#!/bin/bash"),
        ("#!/usr/bin/env python3\n#$ -S /bin/bash\npass", "#!/usr/bin/env python3"),
    ],
)
def test_a_script_gets_the_interpreter_that_it_names(script, shebang):
    assert accepted("manchester", script).launch.script.splitlines()[0] == shebang


@pytest.mark.parametrize("line", [" #SBATCH -c 1\n", "#SBATCH -c 1\n", "#$ -cwd\n", "echo $SLURM_X\n", "ml a/1\n"])
def test_the_answer_to_the_largest_script_stays_small(line):
    verdict = check("manchester", line * (MAX_SCRIPT_BYTES // len(line)))
    assert 0 < len(verdict.errors + verdict.warnings) <= MAX_PER_CODE + 1


PIECES = [f"--{name}" for name in sorted(sbatch_options.UNDERSTOOD)] + [*qsub_options.UNDERSTOOD]
VALUES = [
    "0",
    "1",
    "3",
    "999999",
    "gpu:2",
    "gpu.q",
    "smp 2",
    "h_rt=1",
    "gpu=1",
    "1G",
    "1-3",
    "%x{",
    "..",
    "'",
    "=",
    "y",
]
OPTION = st.tuples(
    st.sampled_from(PIECES), st.sampled_from(VALUES) | st.text(st.characters(min_codepoint=1, codec="utf-8"))
)


@settings(max_examples=150)
@given(st.sampled_from(["magdeburg", "toronto", "wynton"]), st.lists(OPTION, max_size=4))
def test_any_directives_get_a_verdict(site, options):
    lines = [f"{'#SBATCH' if name.startswith('--') else '#$'} {name} {value}" for name, value in options]
    verdict = check(site, "\n".join([*lines, "true"]))
    json.dumps([verdict.as_json(), verdict.launch and asdict(verdict.launch)])
    assert verdict.ok == bool(verdict.directives)
    assert all(shlex.split(directive)[0].startswith("-") for directive in verdict.directives)


def test_tasks_per_node_above_the_task_count_still_take_their_cpus():
    """As in Slurm 22.05. Slurm 24.11 refuses these lines."""
    assert accepted("magdeburg", sbatch("-G1 -n 2 --ntasks-per-node=4")).placement.cpus == 4
