"""Each way in which Slurm can end a job is reported as what it is.

The gateway is stopped while the jobs end, and started when Slurm has forgotten them. Before that, the same endings
are watched as they happen.
"""

import pytest

from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.gateway import Gateway
from tests.support.waiting import eventually

SLURM = {
    "MinJobAge": "2",
    "JobAcctGatherType": "jobacct_gather/linux",
    "JobAcctGatherParams": "OverMemoryKill",
    "JobAcctGatherFrequency": "1",
    "PreemptType": "preempt/partition_prio",
    "PreemptMode": "CANCEL",
}
NODES = """
[queues.zen2_0256_a40x2]
nodes = [{ gpu = "a40", gpus = 2, cpus = 16, memory = "256G" }, { gpu = "a40", gpus = 8, cpus = 16, memory = "256G" }]
"""
WAIT = 'echo up; until [ -e "go.$JOBGATE_JOB_ID" ]; do sleep 0.2; done\n'
HOG = "python3 -c 'import time; x = b\"x\" * 400_000_000; time.sleep(60)'"
FAKE_VERDICTS = """cat >&2 <<END
slurmstepd: error: Detected 1 oom-kill event(s) in StepId=$SLURM_JOB_ID.batch.
slurmstepd: error: Exceeded job memory limit
slurmstepd: error: *** JOB $SLURM_JOB_ID ON node1 CANCELLED AT 2026-01-02T03:04:05 DUE TO TIME LIMIT ***
END
"""
A40, A100 = ({"gpus": 1, "gpu_model": model, "memory": "100M", "walltime": "10m"} for model in ("a40", "a100"))
CLASSES = [{"gpus": 2, "gpu_memory": "48G", "memory": "8G", "disk": "1G"}]

# For each ending: the script, the resources, and the state, reason and exit code that are true.
ENDINGS = {
    "success": (WAIT, A40, ("completed", None, 0)),
    "exit code": (WAIT + FAKE_VERDICTS + "exit 3", A40, ("failed", "exit_code", 3)),
    "timeout": ('trap "echo saved; exit 0" TERM\n' + WAIT, A40, ("failed", "timeout")),
    "memory": (WAIT + HOG, A40, ("failed", "out_of_memory")),
    "memory of a step": (WAIT + f"srun {HOG}", A40, ("failed", "out_of_memory")),
    "cancel": (WAIT, A40, ("cancelled", "cancelled_on_cluster")),
    "requeue": (WAIT, A40, ("completed", None, 0)),
    "node failure": ("#!/bin/bash\n#SBATCH --no-requeue\n" + WAIT, A100 | {"gpus": 2}, ("failed", "node_failure")),
    "preemption": (WAIT, A100 | {"gpus": 2}, ("failed", "preempted")),
}


@pytest.fixture(scope="module", params=[True, False], ids=["with accounting", "without accounting"])
def stack(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outcomes")
    profile = quick_profile("vsc5", NODES)
    with (
        cluster_for(folder / "cluster", profile, accounting=request.param, slurm_conf=SLURM) as cluster,
        Gateway(folder) as gateway,
    ):
        ask(cluster, "scontrol create PartitionName=urgent Nodes=ALL PriorityTier=10")
        gateway.start("web", "--port", gateway.port)
        gateway.start("beat")
        gateway.worker = gateway.start("worker")
        gateway.add_site("site", cluster)
        eventually(lambda: gateway.probe("/readyz") == 200)
        yield gateway, cluster, gateway.account("site", CLASSES)


def bring_about(cluster, account, jobs):
    def field(name, letter):
        return ask(cluster, f"squeue -h -t all -j {jobs[name]['scheduler_job_id']} -o %{letter}").strip()

    ask(cluster, f"scontrol update job={field('timeout', 'i')} EndTime=now+1; scancel {field('cancel', 'i')}")
    failing, requeued = field("node failure", "N"), field("requeue", "i")
    ask(cluster, f"sbatch -p urgent -w {field('preemption', 'N')} --exclusive --gres=gpu:2 -o /dev/null --wrap true")
    ask(cluster, f"scontrol update node={failing} state=down reason=test; scontrol requeue {requeued}")
    eventually(lambda: field("requeue", "T") == "PENDING")
    ask(cluster, f"scontrol update job={requeued} StartTime=now")
    cluster.run(f"scontrol update node={failing} state=resume")  # unless it has come back by itself
    for name in ("success", "exit code", "memory", "memory of a step", "requeue"):
        (account.workspace / f"go.{jobs[name]['id']}").touch()


@pytest.mark.parametrize("watched", [True, False], ids=["watched", "after Slurm has forgotten"])
def test_every_ending_is_reported_as_what_it_is(stack, watched):
    gateway, cluster, account = stack
    jobs = {name: account.submit(script, resources) for name, (script, resources, _) in ENDINGS.items()}
    for name, job in jobs.items():
        account.wait_for_log(job, "up")
        jobs[name] = account.wait(job, "running")
    if not watched:
        gateway.worker.kill()
    bring_about(cluster, account, jobs)
    if not watched:
        eventually(lambda: not ask(cluster, "squeue -h -t all"), 200, lambda: ask(cluster, "squeue -t all"))
        gateway.worker = gateway.start("worker")

    ended = {name: account.wait(job) for name, job in jobs.items()}
    truth = {name: expected for name, (_, _, expected) in ENDINGS.items()}
    said = {name: (job["state"], job["reason"], job["exit_code"])[: len(truth[name])] for name, job in ended.items()}
    assert said == truth
    assert account.log(jobs["timeout"]) == "up\nsaved\n"
    assert account.log(jobs["requeue"]) == "up\nup\n"
    assert "started it 2 times" in ended["requeue"]["detail"]
